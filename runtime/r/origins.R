# These functions read from the code what each returned column is made of. input_columns.py makes a type of that.
#
# R holds a bigint, a decimal and a double alike, and the values can't tell them apart: a mean is whole on some days.
# An origin is a set of input columns, each with COLUMN before its name, and of these marks.

COLUMN <- "$"
ARITHMETIC <- "+"
FRACTION <- "/"
UNKNOWN <- "?"
# The column is rounded to places after the point, which a decimal has and a whole number has not.
DECIMALS <- "."
# The code gives this name to some column.
RENAMED <- "~"
# The code makes fractions of columns that it does not name.
UNNAMED_FRACTIONS <- "*"

# The named arguments of these functions are columns.
TABLE_MAKERS <- c(
    ".", ":=", "add_column", "cbind", "count", "data.frame", "data.table", "distinct", "group_by", "list", "mutate",
    "reframe", "rename", "select", "summarise", "summarize", "tibble", "transform", "transmute"
)
COMBINERS <- c(
    "c", "coalesce", "fcoalesce", "intersect", "list", "max", "min", "pmax", "pmin", "range", "replace_na", "setdiff",
    "union"
)
WHOLE_MAKERS <- c("%%", "%/%", "*", "+", "-", "abs", "cumsum", "diff", "sum")
FRACTION_MAKERS <- c(
    "/", "^", "cor", "cummean", "exp", "IQR", "log", "log10", "log1p", "log2", "mean", "median", "predict", "quantile",
    "rnorm", "rowMeans", "runif", "scale", "sd", "sqrt", "var", "weighted.mean"
)
# These functions give whole numbers or an empty vector, which suit any type.
COUNTERS <- c(".large_id", ":", "double", "length", "n", "nrow", "numeric", "seq_along", "seq_len", "vector")
RENAMERS <- c("colnames", "names", "setNames", "setnames")

# Returns the code that a call gives to columns, by their names.
columns_set_by <- function(code, inputs) {
    name <- called(code)
    arguments <- arguments_of(code)
    labels <- labels_of(arguments)
    if (name %in% ASSIGNMENTS) {
        target <- if (called(code[[2]]) %in% c("rownames", "row.names")) "row.names" else column_named(code[[2]])
        return(if (length(target)) `names<-`(arguments[2], target))
    }
    if (name == ":=" && !any(nzchar(labels))) return(`names<-`(arguments[2], variable_of(code[[2]])))
    if (name == "pivot_longer") {
        stacked <- c(arguments[labels == "cols"], unlabelled(code)[-1], UNKNOWN)[[1]]
        # Only a plain list of names says which columns are stacked.
        is_listed <- all(vapply(calls_in(list(stacked)), called, "") == "c")
        return(`names<-`(list(if (is_listed) stacked else UNKNOWN), c(words_in(arguments$values_to), "value")[1]))
    }
    if (name == "within") return(lapply(changes_in(calls_in(list(code))), function(change) change[[3]]))
    if (name %in% TABLE_MAKERS) {
        alone <- !nzchar(labels) & vapply(arguments, is.name, NA) & name %in% c("data.frame", "data.table", "tibble")
        labels[alone] <- vapply(arguments[alone], as.character, "")
        return(`names<-`(arguments, labels)[nzchar(labels)])
    }
    if (name %in% c("across", "aggregate", "lapply") || grepl("^(summari[sz]e|mutate)_(all|at|if)$", name)) {
        columns_applied_to(name, arguments, inputs)
    }
}

# Finds the columns that a function is applied to, as in across(c(a, b), mean) and aggregate(a ~ g, df, mean).
columns_applied_to <- function(name, arguments, inputs) {
    labels <- labels_of(arguments)
    apply <- utils::tail(c(arguments[!nzchar(labels)], arguments[labels %in% c("FUN", ".fns", ".funs")]), 1)
    if (length(arguments) < 2 || !length(apply) || ".names" %in% labels) return(NULL)
    chosen <- if (endsWith(name, "_at")) arguments[[2]] else if (!grepl("_", name)) arguments[[1]]
    columns <- intersect(words_in(if (called(chosen) == "~") chosen[[2]] else chosen), inputs)
    if (!length(columns)) columns <- UNNAMED_FRACTIONS
    sapply(columns, function(column) call("sapply", call("$", NULL, column), apply[[1]]), simplify = FALSE)
}

# `code` is from read_code(). Returns a function that gives the origin of a returned column by its name.
origin_finder <- function(code, inputs) {
    code$inputs <- inputs
    code$columns <- do.call(c, lapply(code$behind, columns_set_by, inputs))
    renames <- Filter(function(call) any(functions_of(call) %in% RENAMERS), code$behind)
    code$renamed <- unlist(lapply(renames, words_in))
    function(name) {
        code$visited <- new.env()
        found <- as.character(origin_of_column(name, code))
        unnamed <- if (!name %in% names(code$columns)) all_named(code$columns, UNNAMED_FRACTIONS)
        if (FRACTION %in% origins_of(unnamed, code)) found <- c(found, UNNAMED_FRACTIONS)
        is_column <- startsWith(found, COLUMN)
        list(columns = I(unique(substring(found[is_column], 2))), marks = I(unique(found[!is_column])))
    }
}

# Each name is followed once, since `n <- n + 1` leads back to itself.
is_first_visit <- function(code, ...) {
    key <- substr(deparse1(list(...)), 1, 2000)
    is.null(code$visited[[key]]) && assign(key, TRUE, code$visited)
}

# `given` has the origins of the parameters of the function that is being read.
origins_of <- function(parts, code, given = list()) {
    is_sum <- function(part) called(part) %in% WHOLE_MAKERS
    sums <- calls_in(Filter(is_sum, parts), function(part) Filter(is_sum, unlabelled(part)))
    terms <- Filter(Negate(is_sum), c(parts, do.call(c, lapply(sums, unlabelled))))
    unique(c(if (length(sums)) ARITHMETIC, unlist(lapply(terms, origin_of, code, given), use.names = FALSE)))
}

unlabelled <- function(call) arguments_of(call)[!nzchar(labels_of(arguments_of(call)))]

origin_of_column <- function(name, code, otherwise = UNKNOWN) {
    parts <- all_named(code$columns, name)
    if (name %in% code$inputs || length(parts)) {
        made <- if (length(parts) && is_first_visit(code, COLUMN, name)) origins_of(parts, code)
        return(c(if (name %in% code$inputs) paste0(COLUMN, name), made))
    }
    # A join tells two columns of one name apart by an ending.
    joined <- sub("^i\\.|(\\.[xy])+$", "", name)
    if (joined != name) origin_of_column(joined, code, otherwise) else if (name %in% code$renamed) RENAMED else otherwise
}

# Inside mutate() and its kin, a name may be a column's.
origin_of_name <- function(name, code, given) {
    if (name %in% names(given)) return(given[[name]])
    parts <- all_named(code$variables, name)
    made <- if (length(parts) && is_first_visit(code, name)) origins_of(parts, code, given)
    c(origin_of_column(name, code, if (!length(parts)) UNKNOWN), made)
}

origin_of <- function(part, code, given) {
    part <- unpiped(part)
    if (is.name(part)) return(origin_of_name(as.character(part), code, given))
    if (is.character(part)) return(UNKNOWN)
    if (!is.call(part)) return(if (is.double(part) && isTRUE(part != trunc(part))) FRACTION)
    name <- called(part)
    arguments <- arguments_of(part)
    all_of <- function(parts) origins_of(parts, code, given)
    if (length(column <- column_named(part))) return(origin_of_column(column, code))
    if (is_defined(name, code)) return(origin_of_applying(name, lapply(lapply(arguments, list), all_of), code))
    if (name == "[") return(all_of(arguments[1]))
    if (name %in% c("{", ASSIGNMENTS, PICKERS, CHOOSERS)) return(all_of(sources_of(part)))
    if (name %in% COMBINERS) return(all_of(unlabelled(part)))
    if (name %in% WHOLE_MAKERS) return(all_of(list(part)))
    if (name %in% FRACTION_MAKERS) return(FRACTION)
    if (name == "ave") return(origin_of_applying(c(arguments$FUN, "mean")[[1]], list(all_of(arguments[1])), code))
    if (name == "round" && length(arguments) > 1 && isTRUE(is.numeric(arguments[[2]]) && arguments[[2]] > 0)) {
        return(c(UNKNOWN, DECIMALS))
    }
    if (name == "case_when") return(all_of(lapply(arguments, right_side)))
    if (name %in% c("sapply", "vapply", "map_dbl") && length(arguments) > 1) {
        return(origin_of_applying(arguments[[2]], list(all_of(arguments[1])), code))
    }
    if (!name %in% COUNTERS) UNKNOWN
}

right_side <- function(part) if (called(part) == "~") part[[length(part)]] else part

is_defined <- function(name, code) called(code$variables[[name]]) == "function"

# `apply` is a function, its name or a formula, and `values` are the origins of its arguments.
origin_of_applying <- function(apply, values, code) {
    if (called(apply) == "~") return(origins_of(list(right_side(apply)), code, list(. = values[[1]], .x = values[[1]])))
    if (called(apply) != "function") {
        name <- if (is.character(apply)) apply else called(as.call(list(apply)))
        if (!nzchar(name)) return(UNKNOWN)
        if (!is_defined(name, code)) return(origin_of(call(name, quote(x)), code, list(x = values[[1]])))
        apply <- code$variables[[name]]
    }
    by_position <- setdiff(names(apply[[2]]), names(values))
    unnamed <- !nzchar(labels_of(values))
    given <- c(values[!unnamed], `names<-`(values[unnamed][seq_along(by_position)], by_position))
    if (is_first_visit(code, values, apply)) origins_of(results_of(apply), code, given)
}
