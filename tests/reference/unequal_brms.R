# The unequal-variance model in brms, with its default priors: 4 chains of 900 draws, in turn.
# Usage: Rscript unequal_brms.R OUT_DIR RATINGS.csv...
# With Debian's packages, set BOOST_LIB to a folder that holds a link to the boost headers.
suppressMessages(library(brms))
args <- commandArgs(trailingOnly = TRUE)
if (nzchar(Sys.getenv("BOOST_LIB"))) rstan::rstan_options(boost_lib = Sys.getenv("BOOST_LIB"))

formula <- bf(rating ~ 1 + (1 | item) + (1 | participant), disc ~ 0 + (1 | item) + (1 | participant))
compiled <- brm(formula, read.csv(args[2]), family = cumulative("probit"), chains = 0)

centred <- function(draws) draws - rowMeans(draws)
effect_table <- function(effects, factor, location, scale) {
  m <- centred(effects[[factor]][, , "Intercept"])
  s <- centred(effects[[factor]][, , "disc_Intercept"])
  table <- data.frame(
    as.integer(colnames(m)), colMeans(m), apply(m, 2, sd), colMeans(s), apply(s, 2, sd),
    apply(m, 2, quantile, 0.025), apply(m, 2, quantile, 0.975)
  )
  setNames(round(table, 4), c(
    factor, location, paste0(location, "_sd"), scale, paste0(scale, "_sd"),
    paste0(location, c("_lower", "_upper"))
  ))
}

for (path in args[-1]) {
  used <- system.time(fit <- update(
    compiled, newdata = read.csv(path), recompile = FALSE,
    chains = 4, cores = 1, iter = 1900, warmup = 1000, seed = 1, init_r = 0.3
  ))
  stem <- file.path(args[1], paste0(sub("[.]csv$", "", basename(path)), "_brms"))
  effects <- ranef(fit, summary = FALSE)
  write.csv(effect_table(effects, "item", "u", "a"), paste0(stem, ".csv"), row.names = FALSE)
  write.csv(
    effect_table(effects, "participant", "v", "b"), paste0(stem, "_raters.csv"), row.names = FALSE
  )

  draws <- as.matrix(fit)
  population <- cbind(
    draws[, grep("^b_Intercept", colnames(draws))],
    item_sd = draws[, "sd_item__Intercept"],
    item_scale_sd = draws[, "sd_item__disc_Intercept"],
    participant_sd = draws[, "sd_participant__Intercept"],
    participant_scale_sd = draws[, "sd_participant__disc_Intercept"]
  )
  jsonlite::write_json(list(
    brms = as.character(packageVersion("brms")), draws = nrow(draws),
    cpu_seconds = used[["user.self"]] + used[["sys.self"]],
    stan_seconds = as.list(colSums(rstan::get_elapsed_time(fit$fit))),
    largest_rhat = max(rhat(fit), na.rm = TRUE),
    mean = as.list(colMeans(population)), sd = as.list(apply(population, 2, sd))
  ), paste0(stem, ".json"), auto_unbox = TRUE, pretty = TRUE)
}
