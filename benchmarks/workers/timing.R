# An R worker's side of processes.py, as timing.py is for Python.

job <- jsonlite::fromJSON(commandArgs(TRUE)[1])

codes <- readBin(job$matrix, "integer", file.size(job$matrix), size = 1)
codes[codes < 0] <- NA
responses <- matrix(codes, ncol = job$items, byrow = TRUE, dimnames = list(NULL, paste0("q", 1:job$items)))
rm(codes)

tell <- function(...) {
  cat("\n@", jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA, na = "null"), "\n", sep = "")
  flush(stdout())
}

timed <- function(work, long = 2) {
  runs <- NULL
  for (run in 1:50) {
    if (run == 1 || used[["elapsed"]] > 0.1) tell(starting = "")
    used <- system.time(result <- work(), gcFirst = FALSE)
    runs <- rbind(runs, c(seconds = used[["elapsed"]], cpu = used[["user.self"]] + used[["sys.self"]]))
    if (sum(runs[, "seconds"]) > (if (run > 1) 1 else long)) break
  }
  tell(run = as.list(runs[which.min(runs[, "seconds"]), ]))
  result
}
