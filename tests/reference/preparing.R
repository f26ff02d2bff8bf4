# Writes preparing.json: R's numbers for --rotate oblimin, --vst and --adjust-for. Run it from the project's
# root, after `python tests/preparing/count_tables.py FOLDER`, with that folder as its argument.
suppressMessages(library(DESeq2))
folder <- commandArgs(trailingOnly = TRUE)[1]

oblimin <- function(covariances, k) {
  found <- eigen(covariances, symmetric = TRUE)
  loadings <- found$vectors[, 1:k] %*% diag(sqrt(found$values[1:k]))
  turned <- GPArotation::oblimin(loadings, normalize = TRUE, eps = 1e-7)
  order <- order(-diag(turned$Phi %*% crossprod(turned$loadings)))
  list(loadings = unclass(turned$loadings)[, order] / sqrt(diag(covariances)), correlations = turned$Phi[order, order])
}
wine <- subset(read.csv("sample_data/wine.csv"), select = -class)

# The transformed values of a few genes, and the shares of a PCA with and without limma's removal of the donors.
stabilised <- function(name, transform = vst) {
  counts <- as.matrix(read.csv(file.path(folder, paste0(name, ".csv")), row.names = 1))
  values <- transform(counts)
  shares <- function(values) {
    variances <- prcomp(t(values[order(-rowVars(values))[1:200], ]))$sdev^2
    head(variances / sum(variances), 3)
  }
  donors <- factor((seq_len(ncol(counts)) - 1) %/% 2 %% 3)
  list(values = unname(t(values[1:20, 1:3])), shares = shares(values),
       adjusted_shares = shares(limma::removeBatchEffect(values, donors)))
}

numbers <- list(
  oblimin = list(standard = oblimin(cor(wine), 3), five = oblimin(cor(wine), 5), unscaled = oblimin(cov(log(wine)), 3)),
  vst = list(
    typical = stabilised("typical"), four_samples = stabilised("four_samples"), cohort = stabilised("cohort"),
    uneven_depths = stabilised("uneven_depths"), tight = stabilised("tight"), noisy = stabilised("noisy"),
    panel = stabilised("panel", varianceStabilizingTransformation)
  )
)

json <- function(x) {
  if (is.list(x)) return(paste0("{", paste0('"', names(x), '": ', sapply(x, json), collapse = ",\n"), "}"))
  paste0("[", paste(if (is.matrix(x)) apply(x, 1, json) else signif(x, 8), collapse = ", "), "]")
}
writeLines(json(numbers), "tests/reference/preparing.json")
