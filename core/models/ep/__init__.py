"""Expectation propagation (EP) for cumulative link mixed models.

EP approximates the posterior of the random effects by one normal for each item and participant.
Each rating's likelihood is replaced by a normal site, chosen so that the approximation has the same
mean and covariance as it would with that one likelihood exact (Minka, 2001, "Expectation
propagation for approximate Bayesian inference", UAI 17). The thresholds and the effects'
covariances maximise EP's approximation of the marginal likelihood, as in Hall, Johnstone, Ormerod,
Wand and Yu (2020, "Fast and accurate binary response mixed model analysis via expectation
propagation", JASA 115). docs/models.md has the formulas.
"""
