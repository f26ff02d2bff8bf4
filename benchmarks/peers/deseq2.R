# data.table + DESeq2's vst, and prcomp of the 500 genes of greatest variance. Arguments: SOURCE OUTPUT K RECIPE.
library(data.table)
setDTthreads(0)
args <- commandArgs(trailingOnly = TRUE)

values <- DESeq2::vst(as.matrix(fread(args[1]), rownames = 1))
top <- order(matrixStats::rowVars(values), decreasing = TRUE)[1:500]
fit <- prcomp(t(values[top, ]), rank. = as.integer(args[3]))
fwrite(cbind(data.table(id = colnames(values)), fit$x), args[2])
