# Reference results from ordinal::clmm for models with predictors. From the project's root:
#   python tests/reference/clmm_terms.py && Rscript tests/reference/clmm_terms.R
library(ordinal)
designs <- read.csv("tests/reference/clmm_terms.csv")

# `random` has the slopes of each factor; every factor has an intercept.
reference <- function(design, fixed, random, link = "probit", thresholds = "flexible") {
  d <- transform(designs[designs$design == design, ], ab = a * b, pair = paste(participant, item))
  for (name in c(names(random), "c")) d[[name]] <- factor(d[[name]])
  contrasts(d$c) <- contr.sum(3)
  d$rating <- ordered(d$rating)
  bars <- sprintf("(%s | %s)", sapply(random, function(x) paste(c(1, x), collapse = " + ")), names(random))
  fit <- clmm(reformulate(c(fixed, bars), "rating"), data = d, link = link, threshold = thresholds,
              control = clmm.control(gradTol = 1e-8, iter.max = 1000, eval.max = 2000, useMatrix = TRUE))
  se <- tryCatch(sqrt(diag(vcov(fit)))[names(fit$beta)], error = function(e) NULL)
  list(
    design = design, fixed = I(fixed), random = lapply(random, function(x) I(as.character(x))),
    link = link, thresholds = thresholds, ordinal = as.character(packageVersion("ordinal")),
    optimiser = fit$optRes$message, log_likelihood = as.numeric(logLik(fit)),
    tau = I(as.vector(fit$Theta)), coefficients = I(unname(fit$beta)), se = I(as.numeric(se)),
    sds = lapply(VarCorr(fit), function(x) I(unname(sqrt(diag(x)))))
  )
}

both <- function(...) list(participant = c(...), item = c(...))
results <- list(
  reference("square", c("a", "b", "ab"), both("a")),
  reference("square", c("a", "b", "ab"), both("a", "b"), "logit"),
  reference("square", c("a", "x"), list(participant = "x", item = "a"), "cloglog"),
  reference("square", c("a", "c"), list(participant = "c", item = NULL), thresholds = "symmetric"),
  reference("no_slopes", c("a", "b", "ab"), both("a")),
  reference("no_slopes", c("a", "b", "ab"), both("a", "b", "ab")),
  reference("ragged", c("a", "b"), list(participant = "a", item = "b"), "loglog"),
  reference("ragged", c("group", "x"), list(participant = NULL, item = "group")),
  reference("ragged", "a", list(participant = "a", item = NULL, site = NULL, family = NULL)),
  reference("binary", c("a", "b", "x"), both("a"), "logit"),
  reference("binary", c("a", "c"), list(participant = "a")),
  reference("repeats", "x", list(participant = NULL, item = NULL, pair = NULL)),
  reference("repeats", "x", list(participant = "x", item = NULL, pair = NULL), "logit"),
  reference("slider", c("a", "b"), both("a"), thresholds = "equidistant")
)
lines <- sapply(results, jsonlite::toJSON, auto_unbox = TRUE, digits = 5)
writeLines(lines, "tests/reference/clmm_terms.jsonl")
