# Writes fitting.json: R's numbers for weights, categories and rotation. Run it from the project's root.
# It also writes the made-up table that they are computed from, so that the tests need no R.
set.seed(1)
n <- 60
trait <- rnorm(n)
level <- function(names) cut(trait + rnorm(n), length(names), labels = names)
survey <- data.frame(
  x = round(trait + rnorm(n), 2), y = round(10 * (rnorm(n) - trait), 2), z = round(rnorm(n), 2),
  size = level(c("s", "m", "l")), owns = level(c("p", "q")), area = level(c("n", "e", "w", "c")),
  w = round(runif(n, 0.2, 5), 2)
)
write.csv(survey, "tests/reference/survey_synthetic.csv", row.names = FALSE, quote = FALSE)

found <- function(fit) list(eigenvalues = unname(fit$eig[, 1]), scores = unname(fit$ind$coord[, 1:2]))
pca <- prcomp(read.csv("sample_data/wine.csv")[, setdiff(names(read.csv("sample_data/wine.csv")), "class")], scale. = TRUE)
varimax <- stats::varimax(pca$rotation[, 1:3] %*% diag(pca$sdev[1:3]), eps = 1e-15)
promax <- stats::promax(varimax$loadings)
numbers <- list(
  weighted = found(FactoMineR::PCA(survey[, 1:3], row.w = survey$w, graph = FALSE)),
  famd = found(FactoMineR::FAMD(survey[, 1:6], ncp = 9, graph = FALSE)),
  mca = found(FactoMineR::MCA(survey[, 4:6], graph = FALSE)),
  weighted_mca = found(FactoMineR::MCA(survey[, 4:6], row.w = survey$w, graph = FALSE)),
  varimax = list(loadings = unname(unclass(varimax$loadings))),
  promax = list(loadings = unname(unclass(promax$loadings)), correlations = solve(crossprod(promax$rotmat)))
)

json <- function(x) {
  if (is.list(x)) return(paste0("{", paste0('"', names(x), '": ', sapply(x, json), collapse = ",\n"), "}"))
  paste0("[", paste(if (is.matrix(x)) apply(x, 1, json) else signif(x, 10), collapse = ", "), "]")
}
writeLines(json(numbers), "tests/reference/fitting.json")
