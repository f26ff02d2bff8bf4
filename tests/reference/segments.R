# Writes segments.json: the numbers of R that clusters, quantiles and Cronbach's alpha must match.
# Run it from the project's root.
suppressMessages({ library(FactoMineR); library(psych) })
set.seed(1)

# k-means on FactoMineR's scores, numbered from the largest cluster, and catdes on every column.
wine <- read.csv("sample_data/wine.csv", check.names = FALSE)
wine$class <- factor(wine$class)
scores <- PCA(wine[names(wine) != "class"], ncp = 3, graph = FALSE)$ind$coord
found <- kmeans(scores, 3, nstart = 100)
wine$cluster <- factor(rank(-found$size)[found$cluster])
described <- catdes(wine, ncol(wine), proba = 1)
as_rows <- function(table, columns) apply(table[, columns], 1, function(row) as.list(unname(row)))
clusters <- list(
  squares = found$tot.withinss,
  silhouettes = unname(summary(cluster::silhouette(as.integer(wine$cluster), dist(scores)))$clus.avg.widths),
  numbers = lapply(described$quanti, as_rows, c("Mean in category", "Overall mean", "v.test")),
  levels = lapply(described$category, as_rows, c("Mod/Cla", "Global", "v.test"))
)

# The alpha of each theme of the questionnaire, on the people who answered every item.
survey <- read.csv("sample_data/questionnaire_synthetic.csv", na.strings = "9")
items <- na.omit(survey[sapply(survey, function(column) all(column %in% c(1:5, NA)))])
loadings <- unclass(principal(items, 3, rotate = "varimax")$loadings)
alphas <- lapply(split(names(items), apply(abs(loadings), 1, which.max)), function(theme) {
  total <- suppressWarnings(psych::alpha(items[theme], check.keys = TRUE))$total
  list(items = theme, raw = total$raw_alpha, standardised = total$std.alpha)
})
jsonlite::write_json(list(clusters = clusters, alphas = unname(alphas)), "tests/reference/segments.json", digits = 10, auto_unbox = TRUE)
