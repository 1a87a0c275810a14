# Usage: Rscript mgcv.R gam|bam TRAIN.csv TEST.csv OUT.csv
# Fits each `id` in TRAIN, and writes its curve and 95% band at that id's rows of TEST, with the
# seconds that the fit and the band took.
suppressMessages(library(mgcv))
args <- commandArgs(TRUE)
train <- read.csv(args[2])
test <- read.csv(args[3])
form <- if ("v" %in% names(train)) y ~ s(u, v) else y ~ s(u)
one <- function(d, new) {
  start <- Sys.time()
  fit <- if (args[1] == "bam") bam(form, binomial, d, discrete = TRUE) else
    gam(form, binomial, d, method = "REML")
  f <- predict(fit, new, se.fit = TRUE)
  data.frame(p = plogis(f$fit), lower = plogis(f$fit - 1.96 * f$se.fit),
             upper = plogis(f$fit + 1.96 * f$se.fit),
             seconds = as.numeric(Sys.time() - start, units = "secs"))
}
warm <- data.frame(u = runif(200), v = runif(200), y = rbinom(200, 1, 0.5))
for (i in 1:3) one(warm, warm)
failed <- function(d, new) data.frame(p = NA * new$u, lower = NA, upper = NA, seconds = NA)
safe <- function(d, new) tryCatch(one(d, new), error = function(e) failed(d, new))
out <- suppressWarnings(Map(safe, split(train, train$id), split(test, test$id)))
write.csv(do.call(rbind, out), args[4], row.names = FALSE)
