# data.table + rrcov's PcaHubert. Arguments: SOURCE OUTPUT K RECIPE.
library(data.table)
setDTthreads(0)
args <- commandArgs(trailingOnly = TRUE)

frame <- fread(args[1])
fit <- rrcov::PcaHubert(as.matrix(frame[, -1]), k = as.integer(args[3]), scale = TRUE)
fwrite(cbind(frame[, 1], fit@scores, set_aside = !fit@flag), args[2])
