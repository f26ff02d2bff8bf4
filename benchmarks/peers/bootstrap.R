# data.table + prcomp: a bootstrap as a loop of refits. Arguments: SOURCE OUTPUT K RECIPE.
library(data.table)
args <- commandArgs(trailingOnly = TRUE)
frame <- fread(args[1])
numbers <- as.matrix(frame[, -1])
k <- as.integer(args[3])

whole <- prcomp(numbers, scale. = TRUE, rank. = k)
fwrite(cbind(frame[, 1], whole$x), args[2])
set.seed(1)
refits <- replicate(1000, {
  refit <- prcomp(numbers[sample(nrow(numbers), replace = TRUE), ], scale. = TRUE, rank. = k, retx = FALSE)
  cosines <- crossprod(whole$rotation, refit$rotation)
  order <- max.col(abs(cosines), "first")
  sweep(refit$rotation[, order], 2, refit$sdev[order] * sign(cosines[cbind(1:k, order)]), "*")
})
print(apply(refits, 1:2, quantile, c(0.025, 0.975)))
