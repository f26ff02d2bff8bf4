# Writes fitting.json: the numbers of R and its packages that pca must match. Run it from the project's root.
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

# Supplementary columns, with and without weights.
related <- function(weights) {
  fit <- FactoMineR::PCA(survey[, c("x", "y", "z", "size")], quanti.sup = 3, quali.sup = 4, row.w = weights, graph = FALSE)
  list(r = unname(fit$quanti.sup$cor[1, ]), r2 = unname(fit$quali.sup$eta2[1, ]), means = unname(fit$quali.sup$coord))
}
plain <- FactoMineR::PCA(survey[, c("x", "y", "z", "size")], quanti.sup = 3, quali.sup = 4, graph = FALSE)
described <- FactoMineR::dimdesc(plain, axes = 1:2, proba = 1)[1:2]
tests <- list(
  v_tests = unname(plain$quali.sup$v.test),
  number_p = unname(sapply(described, function(each) each$quanti["z", "p.value"])),
  category_p = unname(sapply(described, function(each) each$quali["size", "p.value"]))
)

wine <- subset(read.csv("sample_data/wine.csv"), select = -class)
variables <- FactoMineR::PCA(wine, ncp = 3, graph = FALSE)$var
unfitted <- FactoMineR::PCA(survey[, 1:3], ind.sup = which(survey$owns == "q"), graph = FALSE)$ind.sup$coord
principal <- psych::principal(wine, 3, rotate = "varimax", eps = 1e-15)
kmo <- psych::KMO(wine)
bartlett <- psych::cortest.bartlett(cor(survey[, 1:3]), n)
invisible(capture.output(parallel <- psych::fa.parallel(wine, fa = "pc", quant = 0.95, n.iter = 200, plot = FALSE)))
first <- prcomp(survey[1:40, 1:3])
counts <- matrix(rpois(48, outer(c(5, 40, 200, 0.7, 90, 15, 300, 60), c(1, 2, 0.5, 3, 1.5, 1))), 8)
spectra <- round(outer(runif(6, 0.5, 2), sin(1:8)) + rnorm(6) + rnorm(48, sd = 0.1), 3)

numbers <- list(
  supplementary = c(related(rep(1, n)), tests),
  weighted_supplementary = related(survey$w),
  variables = lapply(variables[c("cor", "contrib", "cos2")], unname),
  unfitted = unname(unfitted[, 1:2]),
  principal = list(loadings = unname(unclass(principal$loadings)), h2 = unname(principal$communality)),
  adequacy = list(kmo = kmo$MSA, column_kmo = unname(kmo$MSAi), chi2 = bartlett$chisq, p = bartlett$p.value),
  parallel = parallel$ncomp,
  predicted = list(rotation = unname(first$rotation), scores = unname(predict(first, survey[41:60, 1:3]))),
  size_factors = list(counts = t(counts), factors = DESeq2::estimateSizeFactorsForMatrix(counts)),
  msc = list(spectra = spectra, corrected = matrix(pls::msc(spectra), 6)),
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
