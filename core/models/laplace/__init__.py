"""Maximum likelihood with the Laplace approximation.

The random effects are integrated out by Laplace's method, around modes that penalised iteratively
reweighted least squares finds, as in Bates, Mächler, Bolker and Walker (2015), "Fitting linear
mixed-effects models using lme4", Journal of Statistical Software 67(1). The outer parameters are
found by Newton's method, with the average information of Gilmour, Thompson and Cullis (1995),
Biometrics 51, 1440–1450, for the variances. docs/methods.md has the formulas.
"""
