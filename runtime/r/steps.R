# These functions run one node or console command.

TEXT_LINES <- 200
# `results` holds what each step returned, by its key.
results <- new.env()
# `makers` holds the code that made each result, and the name of its function.
makers <- new.env()
console <- new.env(parent = masks)

# Raises a mistake that Flintbook itself notices. The message is complete as it stands.
refuse <- function(..., place = NULL) stop(errorCondition(paste0(...), place = place, class = "node_error"))

error_text <- function(condition) {
    text <- conditionMessage(condition)
    if (inherits(condition, "node_error")) text else paste("Error:", text)
}

frame_at <- function(srcref, name = "<module>") {
    list(file = attr(srcref, "srcfile")$filename, line = srcref[[1]], name = name)
}

# A call's srcref is the statement that made it, which belongs to the function called just before.
user_frames <- function(condition, calls) {
    if (inherits(condition, "node_error") && !is.null(condition$place)) return(list(condition$place))
    frames <- if (is.null(state$statement)) list() else list(frame_at(state$statement))
    for (at in seq_along(calls)[-1]) {
        srcref <- attr(calls[[at]], "srcref")
        if (is.null(srcref)) next
        caller <- calls[[at - 1]][[1]]
        frame <- frame_at(srcref, if (is.name(caller)) as.character(caller) else "<module>")
        last <- if (length(frames)) frames[[length(frames)]]
        if (!identical(last[1:2], frame[1:2])) frames[[length(frames) + 1]] <- frame
    }
    frames
}

parse_source <- function(source) {
    lines <- unlist(source$lines)
    if (any(grepl("bit64|integer64", lines, useBytes = TRUE))) teach_large_ids()
    parsed <- function(text) {
        parse(text = text, srcfile = srcfilecopy(source$file, text), keep.source = TRUE, encoding = "UTF-8")
    }
    tryCatch(
        {
            as_written <- parsed(lines)
            if (has_large_ids() && length(as_written)) parsed(with_exact_numbers(lines)) else as_written
        },
        error = function(condition) {
            text <- sub(paste0(source$file, ":"), "", conditionMessage(condition), fixed = TRUE)
            found <- regmatches(text, regexec("^([0-9]+):[0-9]+: ([^\n]*)", text))[[1]]
            if (!length(found)) refuse("Syntax error: ", text)
            line <- min(as.integer(found[2]), max(which(nzchar(lines))))
            refuse("Syntax error: ", found[3], place = list(file = source$file, line = line, name = "<module>"))
        }
    )
}

# Returns the last value and whether it is visible. As at R's prompt, a command's earlier values are printed.
run_statements <- function(statements, scope, prints = FALSE) {
    last <- list(value = NULL, visible = FALSE)
    for (at in seq_along(statements)) {
        if (prints && last$visible) print(last$value)
        state$statement <- attr(statements, "srcref")[[at]]
        last <- withVisible(eval(statements[[at]], scope))
    }
    state$statement <- NULL
    last
}

# Describes a function for node_function.py. R misses an argument only when it reads one, and code can test first.
outline <- function(name, definition) {
    parameters <- as.list(formals(definition))
    read <- all.names(body(definition))
    bare <- names(Filter(function(default) identical(default, quote(expr = )), parameters))
    required <- if (!"missing" %in% read) setdiff(intersect(bare, read), "...")
    own <- setdiff(names(parameters), "...")
    list(name = name, parameters = as.list(own), required = as.list(required), takes_any = "..." %in% names(parameters))
}

find_function <- function(statements, scope, name, aliases) {
    places <- list()
    is_written_out <- logical()
    for (at in seq_along(statements)) {
        statement <- statements[[at]]
        assigns <- is.call(statement) && is.name(statement[[1]]) && as.character(statement[[1]]) %in% c("<-", "=")
        if (assigns && is.name(statement[[2]]) && is.function(scope[[each <- as.character(statement[[2]])]])) {
            places[[each]] <- frame_at(attr(statements, "srcref")[[at]])
            is_written_out[each] <- called(statement[[3]]) == "function"
        }
    }
    if (!length(places)) refuse("This node defines no function. Put its code in “", name, " <- function(…) { }”.")
    # The editor can't see the parameters of a function that a call makes, so those come last.
    functions <- lapply(names(places)[order(!is_written_out)], function(each) outline(each, scope[[each]]))
    chosen <- if (length(places) == 1) names(places) else ask(jsonlite::toJSON(functions, auto_unbox = TRUE))
    parameters <- names(formals(scope[[chosen]]))
    unwanted <- if (!"..." %in% parameters) setdiff(aliases, parameters)
    if (length(unwanted)) {
        refuse(
            chosen, "() has no parameter for the input “", unwanted[1], "”. Add the parameter, or remove the input.",
            place = places[[chosen]]
        )
    }
    chosen
}

read_input <- function(input) {
    if (!is.null(input[["table"]])) return(read_table(input[["table"]]))
    if (!is.null(input[["transform"]])) return(transform_input(input[["transform"]]))
    if (is.null(input[["object"]])) return(NULL)
    value <- results[[input[["object"]]]]
    # A data.table is the one kind of table that code changes in place.
    if (inherits(value, "data.table")) data.table::copy(value) else value
}

# Returns a function that takes back what a node attached or set, since a saved parent could leave none of it either.
remember_session <- function() {
    attached <- search()
    names <- ls(globalenv(), all.names = TRUE)
    settings <- options()
    folder <- getwd()
    function() {
        for (package in setdiff(search(), attached)) {
            suppressWarnings(detach(package, character.only = TRUE, force = TRUE))
        }
        rm(list = setdiff(ls(globalenv(), all.names = TRUE), names), envir = globalenv())
        options(settings)
        setwd(folder)
    }
}

run_node <- function(name, code, global, arguments, scope) {
    shared <- parse_source(global)
    run_statements(shared, scope)
    statements <- parse_source(code)
    run_statements(statements, scope)
    chosen <- find_function(statements, scope, name, names(arguments))
    state$maker <- list(statements = c(as.list(shared), as.list(statements)), chosen = chosen)
    # Inputs are passed by name and not by value, so that a model's call or a plot's label does not hold a whole table.
    call <- as.call(c(as.name(chosen), sapply(names(arguments), as.name, simplify = FALSE)))
    withVisible(eval(call, list2env(arguments, parent = scope)))
}

run_command <- function(code, global, arguments) {
    if (!identical(global$lines, state$console_global)) {
        run_statements(parse_source(global), console)
        state$console_global <- global$lines
    }
    # As in console_variables.py, a node's name that a command has assigned to is the user's.
    for (name in intersect(names(arguments), state$own)) {
        message("[", name, " is your variable, and not the node. “rm(", name, ")” brings the node back.]")
    }
    list2env(arguments[!names(arguments) %in% state$own], console)
    before <- as.list(console)
    on.exit(state$own <- Filter(function(name) {
        name %in% state$own || !identical(before[name], mget(name, console))
    }, ls(console)))
    state$maker <- list(statements = parse_source(code))
    run_statements(state$maker$statements, console, prints = TRUE)
}

export_result <- function(key, inputs, folder) {
    code <- read_code(as.list(makers[[key]]$statements), makers[[key]]$chosen)
    write_table(results[[key]], origin_finder(code, as.character(inputs)), code$words, folder)
}

describe <- function(value) {
    if (is.null(value) || is_plot(value)) return(list(kind = "nothing"))
    if (is.data.frame(value)) return(list(kind = "table", class = class(value)[1], text = ""))
    before <- options(max.print = 2000)
    on.exit(options(before))
    lines <- tryCatch(utils::capture.output(print(value)), error = function(condition) class(value)[1])
    list(kind = "object", class = class(value)[1], text = paste(utils::head(lines, TEXT_LINES), collapse = "\n"))
}

# Keeps each of a node's several tables as a result of its own.
keep_named <- function(key, tables) {
    if (at <- anyDuplicated(names(tables))) refuse("This node returned two tables named “", names(tables)[at], "”.")
    for (at in seq_along(tables)) {
        own <- paste(key, names(tables)[at])
        results[[own]] <- tables[[at]]
        makers[[own]] <- makers[[key]]
    }
    list(kind = "named", kinds = lapply(tables, function(table) if (is.data.frame(table)) "table" else "object"))
}

run_step <- function(key, name, code, global, inputs, output, plots, image_type, is_command) {
    state$statement <- NULL
    arguments <- lapply(inputs, read_input)
    names(arguments) <- vapply(inputs, function(input) input$alias, "")
    if (!is_command) {
        restore_session <- remember_session()
        on.exit(restore_session())
    }
    gallery <- open_gallery(plots, image_type)
    written <- new.env()
    on.exit({
        gallery$close()
        close_files()
    }, add = TRUE, after = FALSE)

    scope <- if (is_command) console else new.env(parent = masks)
    scope$graphicsFile <- gallery$file
    scope$new.output <- function() transform_output(output, written)
    scope$previous.output <- previous_output
    last <- if (is_command) run_command(code, global, arguments) else run_node(name, code, global, arguments, scope)
    value <- if (!is.null(written$table)) written$table else if (last$visible || !is_command) last$value
    gallery$show_returned(value, last$visible)
    results[[key]] <- value
    makers[[key]] <- state$maker
    # A model holds on to its scope, and may outlive this job's files.
    if (!is_command) scope$graphicsFile <- NULL
    is_named <- isTRUE(output$is_several) && is.list(value) && !is.data.frame(value) && !is.null(names(value))
    c(if (is_named) keep_named(key, value) else describe(value), is_written = !is.null(written$table))
}
