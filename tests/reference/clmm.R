# Reference results from ordinal::clmm, so that the tests need no R. From the project's root:
#   python tests/reference/clmm_designs.py && Rscript tests/reference/clmm.R
library(ordinal)
designs <- read.csv("tests/reference/clmm_designs.csv")

reference <- function(design, link = "probit", thresholds = "flexible", effects = "both") {
  d <- designs[designs$design == design, ]
  d <- transform(d, item = factor(item), participant = factor(participant), rating = ordered(rating))
  factors <- if (effects == "both") c("item", "participant") else effects
  formula <- reformulate(c("1", sprintf("(1 | %s)", factors)), "rating")
  fit <- clmm(formula, data = d, link = link, threshold = thresholds,
              control = clmm.control(gradTol = 1e-8, rel.tol = 1e-12, useMatrix = TRUE))
  n <- length(fit$alpha)
  covariance <- vcov(fit)
  result <- list(
    design = design, link = link, thresholds = thresholds, effects = effects,
    log_likelihood = as.numeric(logLik(fit)), aic = AIC(fit), tau = I(as.vector(fit$Theta)),
    tau_se = I(sqrt(diag(fit$tJac %*% covariance[1:n, 1:n] %*% t(fit$tJac))))
  )
  modes <- ranef(fit, condVar = TRUE)
  for (name in factors) {
    place <- match(name, names(fit$ST))
    result[[name]] <- list(
      sd = as.vector(fit$ST[[name]]), sd_se = sqrt(covariance[n + place, n + place]),
      level = as.integer(rownames(modes[[name]])), mode = modes[[name]][, 1],
      conditional_sd = sqrt(as.vector(unlist(attr(modes[[name]], "condVar"))))
    )
  }
  result
}

results <- list()
for (link in c("probit", "logit", "cloglog", "loglog")) {
  for (thresholds in c("flexible", "symmetric", "equidistant")) {
    results <- c(results, lapply(c("crossed", "more_raters"), reference, link, thresholds))
  }
  results <- c(results, list(reference("binary", link)))
}
results <- c(
  results,
  lapply(c("lists", "floor", "slider", "repeats", "large"), reference),
  lapply(c("item", "participant"), function(one) reference("crossed", effects = one))
)
lines <- sapply(results, jsonlite::toJSON, auto_unbox = TRUE, digits = 5)
writeLines(lines, "tests/reference/clmm.jsonl")
