# Norms by group in ordinal::clmm. Usage, in this folder: Rscript groups_clmm.R
library(ordinal)
ratings <- read.csv("groups.csv")
ratings[] <- lapply(ratings, factor)
fit <- clmm(rating ~ group + (1 + group | item) + (1 | participant), data = ratings, link = "probit")
items <- ranef(fit)$item
jsonlite::write_json(list(
  ordinal = as.character(packageVersion("ordinal")),
  log_likelihood = as.numeric(logLik(fit)),
  overall = fit$beta[["groupb"]],
  overall_se = coef(summary(fit))["groupb", "Std. Error"],
  difference_sd = sqrt(VarCorr(fit)$item[2, 2]),
  participant_sd = sqrt(VarCorr(fit)$participant[1, 1]),
  first_group = items[[1]],
  differences = fit$beta[["groupb"]] + items[[2]]
), "groups_clmm.json", auto_unbox = TRUE, digits = 5)
