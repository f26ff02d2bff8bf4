# Writes criteria.json: Velicer's averages, and percentile intervals from a plain loop over prcomp, for Wine.
# Run it from the project's root. It needs psych and jsonlite.
wine <- read.csv("sample_data/wine.csv")
wine$class <- NULL

loadings <- function(rows, rotate) {
  fit <- prcomp(rows, scale. = TRUE)
  unrotated <- fit$rotation[, 1:3] %*% diag(fit$sdev[1:3])
  if (rotate) unclass(varimax(unrotated, eps = 1e-10)$loadings) else unrotated
}

orders <- list(1:3, c(1, 3, 2), c(2, 1, 3), c(2, 3, 1), c(3, 1, 2), 3:1)
matched <- function(refit, whole) {
  cosines <- psych::factor.congruence(whole, refit, digits = 10)
  best <- orders[[which.max(sapply(orders, function(order) sum(cosines[cbind(1:3, order)]^2)))]]
  refit[, best] %*% diag(sign(cosines[cbind(1:3, best)]))
}

intervals <- function(rotate) {
  whole <- loadings(wine, rotate)
  whole <- whole[, order(-colSums(whole^2))]
  whole <- whole %*% diag(apply(whole, 2, function(column) sign(column[which.max(abs(column))])))
  refits <- replicate(4000, matched(loadings(wine[sample(nrow(wine), replace = TRUE), ], rotate), whole))
  bound <- function(share) round(as.vector(t(apply(refits, 1:2, quantile, share))), 4)
  list(low = bound(0.025), high = bound(0.975))
}

set.seed(1)
map <- psych::vss(wine, n = 8, fm = "pc", rotate = "none", plot = FALSE)$map
found <- list(map = map, unrotated = intervals(FALSE), varimax = intervals(TRUE))
jsonlite::write_json(found, "tests/reference/criteria.json", digits = 12)
