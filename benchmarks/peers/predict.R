# data.table + a saved prcomp fit. Arguments: SOURCE OUTPUT K RECIPE save|apply FIT.
library(data.table)
setDTthreads(0)
args <- commandArgs(trailingOnly = TRUE)

frame <- fread(args[1])
numbers <- as.matrix(frame[, -1])
if (args[5] == "save") {
  saveRDS(prcomp(numbers, scale. = TRUE, rank. = as.integer(args[3]), retx = FALSE), args[6])
} else {
  fwrite(cbind(frame[, 1], predict(readRDS(args[6]), numbers)), args[2])
}
