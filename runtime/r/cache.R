# These functions keep a step's result in a file, and restore it in a later job.

RUNTIME <- environment()

is_ours <- function(place) {
    while (!identical(place, emptyenv())) {
        if (identical(place, RUNTIME)) return(TRUE)
        place <- parent.env(place)
    }
    FALSE
}

# Saves a result, and says whether the value will come back whole. A pointer would not, but data.table renews its own.
keep_result <- function(key, file) {
    value <- results[[key]]
    is_whole <- TRUE
    reference <- function(item) {
        # Parsed code notes the working folder, which would pass for a path that the value needs.
        if (inherits(item, "srcfile")) item$wd <- ""
        # A model's formula leads to its node's scope, and from there to these functions and every other result.
        if (is.environment(item)) return(if (is_ours(item)) "runtime" else if (identical(item, masks)) "masks")
        if (!inherits(value, "data.table") || !identical(item, attr(value, ".internal.selfref"))) is_whole <<- FALSE
        NULL
    }
    # A class's methods come with the package that made the value.
    kept <- list(packages = loadedNamespaces(), value = value, has_large_ids = has_large_ids())
    saveRDS(kept, file, compress = FALSE, refhook = reference)
    is_whole
}

restore_result <- function(key, file) {
    kept <- readRDS(file, refhook = function(name) if (name == "masks") masks else emptyenv())
    # The stand-ins for large ids were another job's, so this one computes the value again.
    if (kept$has_large_ids) refuse("It may hold large ids.")
    for (package in kept$packages) suppressMessages(loadNamespace(package))
    results[[key]] <- kept$value
    TRUE
}
