# These methods make R's generic functions handle the stand-ins of large_ids.R. Methods reach into packages, but most of
# them only while a vector has its class.

COMPARISONS <- c("==", "!=", "<", "<=", ">", ">=")
WHOLE_ARITHMETIC <- list(
    "+" = `+`, "-" = `-`, "*" = `*`,
    # bit64 may round a quotient towards zero, and R rounds it down.
    "%/%" = function(a, b) a %/% b - as.integer(a %/% b * b != a & (a - a %/% b * b < 0) != (b < 0)),
    "%%" = function(a, b) a - WHOLE_ARITHMETIC[["%/%"]](a, b) * b
)

plain <- function(x) bare(from_integer64(x))

# Gives vectors that are about to meet one form, as R's own coercion would: text, else doubles, else ids.
alike <- function(vectors) {
    if (!any(vapply(vectors, function(x) holds_ids(x) || inherits(x, "integer64"), NA))) return(vectors)
    vectors <- lapply(vectors, plain)
    is_text <- function(x) is.character(x) || is.factor(x)
    is_rounded <- function(x) is.double(x) && !is.object(x) && any(is.finite(x) & abs(x) > EXACT & places_of(x) == 0)
    if (any(vapply(vectors, is_text, NA))) return(lapply(vectors, as_digits))
    if (any(vapply(vectors, is_rounded, NA))) lapply(vectors, as_nearest) else vectors
}

# Text that spells whole numbers is compared as numbers, so that "9" is below a large id.
compared <- function(x) {
    if (is.character(x) && all(is.na(x) | grepl("^(0|-?[1-9][0-9]{0,37})$", x))) from_digits(x) else x
}

operate <- function(name, ...) {
    operands <- lapply(list(...), plain)
    if (!any(vapply(operands, holds_ids, NA))) return(do.call(name, operands))
    if (name %in% COMPARISONS) return(do.call(name, alike(lapply(operands, compared))))
    is_whole <- function(x) (is.numeric(x) || is.logical(x)) && !is.object(x) && are_whole(x)
    if (name %in% names(WHOLE_ARITHMETIC) && all(vapply(operands, is_whole, NA))) {
        return(do.call(exactly, c(WHOLE_ARITHMETIC[[name]], operands)))
    }
    do.call(name, lapply(operands, as_nearest))
}

# Makes a method that R may also find for plain doubles. It leaves all but large ids to the next method.
reading_with <- function(name, convert) {
    force(name)
    function(x, ...) if (is_marked(x) || holds_ids(x)) get(name, globalenv())(convert(x), ...) else NextMethod()
}
keeping_mark <- function(x, ...) if (is_marked(x)) with_mark(NextMethod()) else NextMethod()

METHODS <- list(
    "[" = keeping_mark, "[[" = keeping_mark, rep = keeping_mark, unique = keeping_mark,
    "[<-" = function(x, ..., value) {
        if (!is_marked(x)) return(NextMethod())
        pair <- lapply(alike(list(x, value)), bare)
        result <- `[<-`(pair[[1]], ..., value = pair[[2]])
        if (is.double(result)) with_mark(result) else result
    },
    c = function(...) marked(do.call(c, lapply(alike(list(...)), bare))),
    as.list = function(x, ...) if (is_marked(x)) lapply(bare(x), marked) else NextMethod(),
    as.character = reading_with("as.character", as_digits),
    as.double = reading_with("as.double", as_nearest),
    mean = reading_with("mean", as_nearest),
    cut = reading_with("cut", as_nearest),
    format = function(x, ...) {
        if (holds_ids(x)) format(as_digits(x), justify = if (isTRUE(list(...)$trim)) "none" else "right")
        else bare(NextMethod())
    },
    print = function(x, ...) {
        if (holds_ids(x)) print(format(x), quote = FALSE) else if (is_marked(x)) print(bare(x), ...) else NextMethod()
        invisible(x)
    },
    diff = function(x, lag = 1L, differences = 1L, ...) {
        if (!holds_ids(x)) return(NextMethod())
        for (each in seq_len(differences)) x <- operate("-", utils::tail(x, -lag), utils::head(x, -lag))
        x
    },
    Ops = function(e1, e2) {
        if (!is_marked(e1) && (missing(e2) || !is_marked(e2))) return(NextMethod())
        if (missing(e2)) operate(.Generic, e1) else operate(.Generic, e1, e2)
    },
    Math = function(x, ...) {
        if (!is_marked(x)) return(NextMethod())
        if (.Generic == "cumsum" && are_whole(bare(x))) return(exactly(cumsum, x))
        keeps <- .Generic %in% c("abs", "cummax", "cummin", "floor", "ceiling", "trunc", "round") && all(c(...) >= 0)
        marked(do.call(.Generic, list(if (keeps) bare(x) else as_nearest(x), ...)))
    },
    Summary = function(..., na.rm = FALSE) {
        if (!is_marked(..1)) return(NextMethod())
        x <- do.call(c, lapply(alike(list(...)), bare))
        if (.Generic == "sum" && are_whole(x)) return(exactly(function(x) sum(x, na.rm = na.rm), x))
        picks <- .Generic %in% c("min", "max", "range")
        marked(do.call(.Generic, list(if (picks) x else as_nearest(x), na.rm = na.rm)))
    }
)

# A model would be fitted to the stand-ins.
refuse_ids_in_model <- function(object, data = NULL, ...) {
    variables <- vapply(as.list(attr(object, "variables"))[-1], deparse1, "")
    used <- c(attr(object, "response"), attr(object, "offset"), which(rowSums(cbind(attr(object, "factors"), 0)) > 0))
    for (name in intersect(variables[used], names(data))) {
        if (holds_ids(data[[name]])) {
            refuse("“", name, "” has integers above 2^53. Give a model as.factor() or as.numeric() of it.")
        }
    }
    NextMethod()
}

# vctrs, and so dplyr, combines only the classes that it was told of.
teach_vctrs <- function() {
    register <- function(generic, from, to, method) {
        registerS3method(generic, paste(from, to, sep = "."), method, asNamespace("vctrs"))
    }
    for (other in c("numeric", "double", "integer", "logical")) {
        register("vec_ptype2", "numeric", other, function(...) with_mark(double()))
        register("vec_ptype2", other, "numeric", function(...) with_mark(double()))
        register("vec_cast", other, "numeric", function(x, to, ...) vctrs::vec_cast(bare(x), bare(to)))
        register("vec_cast", "numeric", other, function(x, ...) with_mark(as.double(bare(x))))
    }
}

# The masks and methods are installed only when a job meets a large id, or code that makes its own with bit64.
teach_large_ids <- function() {
    if (length(masks)) return()
    fill_masks()
    for (name in names(METHODS)) registerS3method(name, "numeric", METHODS[[name]], baseenv())
    # From R 4.2, match() asks a class what to compare.
    if (exists("mtfrm")) {
        for (class in c("numeric", "integer64")) registerS3method("mtfrm", class, plain, baseenv())
    }
    for (name in c("median", "quantile")) {
        registerS3method(name, "numeric", reading_with(name, as_nearest), asNamespace("stats"))
    }
    registerS3method("model.matrix", "terms", refuse_ids_in_model, asNamespace("stats"))
    if (requireNamespace("bit64", quietly = TRUE)) {
        of_double <- utils::getS3method("as.integer64", "double", envir = asNamespace("bit64"))
        exact <- function(x, ...) if (holds_ids(x)) as_integer64(x) else of_double(bare(x), ...)
        for (class in c("numeric", "double")) registerS3method("as.integer64", class, exact, asNamespace("bit64"))
    }
    if (requireNamespace("vctrs", quietly = TRUE)) teach_vctrs()
    # Otherwise data.table sums and compares without R's functions.
    options(datatable.optimize = 0L, datatable.auto.index = FALSE)
}
