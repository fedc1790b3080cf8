# Times ordinal::clmm, standard errors included, on a CSV of participant, item and rating.
#   Rscript benchmarks/clmm.R ratings.csv
suppressMessages(library(ordinal))
d <- read.csv(commandArgs(TRUE)[1], colClasses = c(participant = "factor", item = "factor"))
d$rating <- factor(d$rating, ordered = TRUE)
time <- system.time(
  fit <- clmm(rating ~ 1 + (1 | item) + (1 | participant), data = d, link = "probit", Hess = TRUE)
)
cat(sprintf(
  '{"version": "%s", "seconds": %.3f, "cpu_seconds": %.3f, "log_likelihood": %.6f}\n',
  packageVersion("ordinal"), time[["elapsed"]], time[["user.self"]] + time[["sys.self"]], logLik(fit)
))
