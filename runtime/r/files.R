# Transform inputs and outputs give an R node a dataset's files, as files.py and transforms.py do for Python.

no_spark <- function(...) refuse("R nodes have no Spark data frames. Use $data.frame() and $write.data.frame().")

# A connection that is left open would lose what it has not yet written.
close_files <- function() {
    for (connection in state$connections) {
        # A closed connection's number is given to the next one.
        current <- if (as.integer(connection) %in% getAllConnections()) getConnection(connection)
        if (identical(attr(current, "conn_id"), attr(connection, "conn_id"))) close(connection)
    }
    state$connections <- NULL
}

file_system <- function(folder, is_writable) {
    get_path <- function(path, mode = "r") {
        if (!is.character(path) || length(path) != 1 || grepl("^/|^$|(^|/)\\.\\.(/|$)", path)) {
            refuse("“", toString(path), "” is not a path inside the dataset. Write it as in models/fit.rds.")
        }
        place <- file.path(folder, path)
        writes <- grepl("[wa+]", mode)
        if (writes && !is_writable) refuse("An input's files can only be read. Write to new.output().")
        if (is_writable) dir.create(dirname(place), showWarnings = FALSE, recursive = TRUE)
        if (!is_writable && !file.exists(place)) refuse("The dataset has no file “", path, "”.")
        place
    }
    list(
        ls = function(glob = NULL, regex = ".*", show_hidden = FALSE) {
            paths <- sort(list.files(folder, recursive = TRUE, all.files = TRUE), method = "radix")
            keep <- grepl(paste0("^(?:", regex, ")$"), paths, perl = TRUE) & (show_hidden | !grepl("(^|/)[._]", paths))
            if (!is.null(glob)) keep <- keep & paths %in% matching(glob, paths)
            lapply(paths[keep], function(path) {
                facts <- file.info(file.path(folder, path))
                list(path = path, size = facts$size, modified = floor(as.numeric(facts$mtime) * 1000))
            })
        },
        open = function(path, open = "r", ...) {
            connection <- file(get_path(path, open), open, ...)
            state$connections <- c(state$connections, list(connection))
            connection
        },
        get_path = get_path,
        upload = function(local_path, remote_path = basename(local_path)) {
            if (!file.copy(local_path, get_path(remote_path, "w"), overwrite = TRUE, copy.mode = FALSE)) {
                refuse("“", local_path, "” could not be copied into the dataset.")
            }
            invisible(NULL)
        }
    )
}

# `*` and `?` stay within a folder's name, and `**/` stands for any folders.
matching <- function(glob, paths) {
    tokens <- regmatches(glob, gregexpr("\\*\\*/?|\\[[^]]+\\]|.", glob))[[1]]
    wild <- c("**/" = "(?:.*/)?", "**" = ".*", "*" = "[^/]*", "?" = "[^/]")
    literal <- ifelse(nchar(tokens) > 1, sub("^\\[!", "[^", tokens), paste0("\\Q", tokens, "\\E"))
    pattern <- paste(ifelse(tokens %in% names(wild), wild[tokens], literal), collapse = "")
    grep(paste0("^", pattern, "$"), paths, perl = TRUE, value = TRUE)
}

transform_input <- function(input) {
    list(
        data.frame = function() if (is.null(input$table)) refuse(input$no_table) else read_table(ask(input$table)),
        spark.df = no_spark,
        fileSystem = function() if (is.null(input$folder)) refuse(input$no_files) else file_system(input$folder, FALSE),
        rid = input$rid,
        branch = input$branch
    )
}

previous_output <- function(name = "") {
    table <- ask(paste0("previous output:", name))$table
    if (!is.null(table)) read_table(table)
}

transform_output <- function(output, written) {
    if (is.null(output$folder)) refuse(output$refusal)
    list(
        fileSystem = function() file_system(output$folder, TRUE),
        branch = output$branch,
        is.build = output$is_build,
        write.spark.df = no_spark,
        write.data.frame = function(table) {
            if (!is.data.frame(table)) refuse("write.data.frame() takes a data frame, not a ", class(table)[1], ".")
            if (!is.null(written$table)) refuse("A node writes one table, and this one has already done so.")
            written$table <- table
            invisible(NULL)
        }
    )
}
