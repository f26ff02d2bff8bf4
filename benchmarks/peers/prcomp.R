# data.table + prcomp. Arguments: SOURCE OUTPUT K RECIPE.
library(data.table)
setDTthreads(0) # every core; the default is half
args <- commandArgs(trailingOnly = TRUE)

if (args[4] == "rail") {
  passengers <- c("VIAJEROS_SUBIDOS", "VIAJEROS_BAJADOS")
  rows <- fread(args[1], sep = ";", encoding = "Latin-1",
                select = c("NUCLEO_CERCANIAS", "TRAMO_HORARIO", passengers))
  options(datatable.auto.index = FALSE) # an index costs more than the one filter that would use it
  slots <- rows[NUCLEO_CERCANIAS == "BARCELONA", lapply(.SD, sum), by = TRAMO_HORARIO, .SDcols = passengers]
  slots[, MINUTOS := as.integer(substr(TRAMO_HORARIO, 1, 2)) * 60L + as.integer(substr(TRAMO_HORARIO, 4, 5))]
  frame <- slots[MINUTOS < 30 | MINUTOS >= 270, c("MINUTOS", passengers), with = FALSE][order(MINUTOS)]
} else if (args[1] == "-") {
  frame <- fread(cmd = "cat") # much faster than reading the stdin connection
} else {
  frame <- fread(args[1])
  # fread leaves the quotes inside a quoted cell doubled.
  if ("note" %in% names(frame)) frame[, note := gsub('""', '"', note, fixed = TRUE)]
}

if (args[4] == "by-id") frame <- frame[, lapply(.SD, sum), keyby = id]
is_kept <- vapply(frame, is.character, TRUE)
is_kept[1] <- TRUE
kept <- frame[, is_kept, with = FALSE]
numbers <- as.matrix(frame[, !is_kept, with = FALSE])
if (args[4] == "transpose") {
  kept <- data.table(id = colnames(numbers))
  numbers <- t(numbers)
}

fit <- prcomp(numbers, scale. = TRUE, rank. = as.integer(args[3]))
fwrite(cbind(kept, fit$x), args[2])
