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
  spent <- 0
  for (run in 1:50) {
    tell(starting = "")
    used <- system.time(result <- work(), gcFirst = FALSE)
    tell(run = list(seconds = used[["elapsed"]], cpu = used[["user.self"]] + used[["sys.self"]]))
    spent <- spent + used[["elapsed"]]
    if (spent > (if (run > 1) 1 else long)) break
  }
  result
}
