# Rscript questionnaire_mirt.R ANSWERS.csv KEY.csv OUT.json METHOD
# A graded response model with a correlated factor for each scale, and then people's scores.
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
key <- read.csv(arguments[2])
answers <- read.csv(arguments[1])[key$item]
scales <- unique(key$scale)
pattern <- sapply(scales, function(scale) as.integer(key$scale == scale))
model <- mirt.model(pattern, COV = 1 - diag(length(scales)) == 1)
set.seed(1)
fitting <- system.time(fit <- mirt(answers, model, "graded", method = arguments[4], verbose = FALSE))
scoring <- system.time(fscores(fit, method = "MAP", QMC = TRUE, full.scores.SE = TRUE))
estimates <- coef(fit, simplify = TRUE)
slopes <- seq_along(scales)
jsonlite::write_json(
  list(
    version = as.character(packageVersion("mirt")),
    converged = extract.mirt(fit, "converged"),
    cpu_seconds = c(sum(fitting[1:2]), sum(scoring[1:2])),
    slopes = unname(rowSums(estimates$items[, slopes, drop = FALSE])),
    intercepts = unname(estimates$items[, -slopes]),
    correlation = unname(estimates$cov)
  ),
  arguments[3], digits = 4, auto_unbox = TRUE
)
