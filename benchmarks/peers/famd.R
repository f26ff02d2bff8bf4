# data.table + FactoMineR's FAMD. Arguments: SOURCE OUTPUT K RECIPE.
library(data.table)
setDTthreads(0)
args <- commandArgs(trailingOnly = TRUE)

frame <- fread(args[1])
texts <- grep("^text", names(frame), value = TRUE)
frame[, (texts) := lapply(.SD, factor), .SDcols = texts]
scores <- FactoMineR::FAMD(as.data.frame(frame[, -1]), ncp = as.integer(args[3]), graph = FALSE)$ind$coord
colnames(scores) <- paste0("PC", seq_len(ncol(scores)))
fwrite(cbind(frame[, 1], scores), args[2])
