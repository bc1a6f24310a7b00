# These functions read a node's code, without running it, to find the statements that its result comes from.

ASSIGNMENTS <- c("<-", "=", "<<-", "%<>%")
# Only the first argument of these functions gives values. The others choose or order them.
PICKERS <- c(
    "(", "$", "[[", "arrange", "as.vector", "cummax", "cummin", "filter", "first", "head", "invisible", "lag", "last",
    "lead", "na.omit", "na_if", "nth", "rep", "return", "rev", "shift", "sort", "subset", "tail", "unique", "unlist",
    "unname"
)
CHOOSERS <- c("fifelse", "if", "if_else", "ifelse")

called <- function(code) {
    head <- if (is.call(code)) code[[1]]
    if (is.call(head) && called(head) %in% c("::", "$")) head <- head[[3]]
    if (is.name(head)) as.character(head) else ""
}

# An argument that is left empty, as in `df[1, ]`, is NULL.
arguments_of <- function(code) {
    if (!is.call(code)) return(list())
    lapply(as.list(code)[-1], function(argument) if (!identical(argument, quote(expr = ))) argument)
}

labels_of <- function(arguments) if (is.null(names(arguments))) character(length(arguments)) else names(arguments)

all_named <- function(items, name) items[names(items) == name]

unpiped <- function(code) {
    if (called(code) != "%>%") return(code)
    step <- if (is.call(code[[3]]) && called(code[[3]]) != "{") as.list(code[[3]]) else list(code[[3]])
    as.call(c(step[1], code[[2]], step[-1]))
}

# Lists all calls in the code. It uses a loop, since a long sum or pipe nests deeper than R's stack allows.
calls_in <- function(codes, descend = arguments_of) {
    found <- list()
    while (length(codes <- Filter(is.call, lapply(unname(codes), unpiped)))) {
        found <- c(found, codes)
        codes <- do.call(c, lapply(codes, descend))
    }
    found
}

# Returns the names and the texts in some code, less those of the functions that it calls.
words_in <- function(code) {
    parts <- c(list(code), do.call(c, lapply(calls_in(list(code)), arguments_of)))
    unlist(lapply(Filter(function(part) is.name(part) || is.character(part), parts), as.character), use.names = FALSE)
}

# Returns the column that `df$a`, `df[["a"]]`, `df[rows, "a"]` or `df$a[rows]` names.
column_named <- function(code) {
    if (!called(code) %in% c("$", "pull", "[", "[[") || length(code) < 2) return(NULL)
    last <- arguments_of(code)[[length(code) - 1]]
    if (called(code) %in% c("$", "pull") || is.character(last)) words_in(last)[1] else column_named(code[[2]])
}

# Returns the variable that `df`, `df$a[rows]` or `names(df)` refers to.
variable_of <- function(code) {
    if (length(arguments_of(code))) variable_of(arguments_of(code)[[1]]) else c(words_in(code), "")[1]
}

results_of <- function(definition) {
    own <- function(code) if (called(code) != "function") arguments_of(code)
    c(definition[[3]], Filter(function(code) called(code) == "return", calls_in(list(definition[[3]]), own)))
}

# Returns the parts of a call that its value can come from.
sources_of <- function(code) {
    arguments <- arguments_of(code)
    name <- called(code)
    if (name == "{" || name %in% ASSIGNMENTS) return(utils::tail(arguments, 1))
    if (name == "function") return(results_of(code))
    if (name == "for") return(arguments[2])
    # The second argument only chooses rows. In the third, data.table computes columns.
    if (name == "[") return(arguments[-2])
    if (name %in% PICKERS) return(utils::head(arguments, 1))
    if (name %in% CHOOSERS) arguments[-1] else arguments
}

# Returns the statements that change a variable, by its name.
changes_in <- function(calls) {
    changes <- Filter(function(code) {
        called(code) %in% c(ASSIGNMENTS, "for", "setnames") || (called(code) == "[" && ":=" %in% all.names(code))
    }, calls)
    `names<-`(changes, vapply(changes, variable_of, ""))
}

# `chosen` names the node's function. A command has none, and gives its last value.
#
# `behind` has all calls that the result can come from, so a summary that is only printed says nothing about it.
# `variables` has what is assigned to each variable or to its elements, and `words` the functions and labels behind.
read_code <- function(statements, chosen) {
    calls <- calls_in(statements)
    unseen <- changes <- changes_in(calls)
    results <- Filter(function(code) called(code) == "write.data.frame", calls)
    results <- c(results, if (is.null(chosen)) utils::tail(statements, 1) else as.name(chosen))
    behind <- list()
    while (length(results)) {
        calls <- calls_in(results, sources_of)
        behind <- c(behind, calls)
        used <- Filter(is.name, c(results, do.call(c, lapply(calls, sources_of))))
        is_used <- names(unseen) %in% c(vapply(used, as.character, ""), vapply(calls, called, ""))
        results <- unseen[is_used]
        unseen <- unseen[!is_used]
    }
    assigned <- Filter(function(code) {
        called(code) %in% c(ASSIGNMENTS, "for") &&
            called(code[[2]]) %in% c("", "[", "[[") && is.null(column_named(code[[2]]))
    }, changes)
    words <- unlist(lapply(behind, function(code) c(functions_of(code), names(code))))
    list(behind = behind, variables = lapply(assigned, `[[`, 3), words = unique(words))
}

# Names a call's functions. An assignment such as `names(df)[2] <- "id"` also calls those on its left.
functions_of <- function(code) c(called(code), if (called(code) %in% ASSIGNMENTS) all.names(code[[2]]))
