# What R's functions do with the stand-ins of large_ids.R. None of this is in place until a job meets a large id,
# or code that makes its own with bit64.
#
# Methods reach into packages, but only while a vector has its class. Functions such as unlist() and `for` drop that,
# so a node's own calls also pass through masks, which know a stand-in by its value.

# The parent of each node's scope.
masks <- new.env(parent = globalenv())

COMPARISONS <- c("==", "!=", "<", "<=", ">", ">=")
WHOLE_ARITHMETIC <- list(
    "+" = `+`, "-" = `-`, "*" = `*`,
    # bit64 may round a quotient towards zero, and R rounds it down.
    "%/%" = function(a, b) a %/% b - as.integer(a %/% b * b != a & (a - a %/% b * b < 0) != (b < 0)),
    "%%" = function(a, b) a - WHOLE_ARITHMETIC[["%/%"]](a, b) * b
)

# Applies `change` to a vector, or to those in a table or a list.
throughout <- function(x, change) {
    if (!is.list(x) || (is.object(x) && !is.data.frame(x))) return(change(x))
    changed <- `attributes<-`(lapply(unclass(x), throughout, change), attributes(x))
    if (identical(changed, x)) x else changed
}

plain <- function(x) bare(from_integer64(x))

each <- function(change) function(arguments) throughout(arguments, change)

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

# A method for plain doubles too, if R looks for one there. It leaves all but large ids to the next.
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

# R would not choose between the methods of two classes.
operands_marked <- function(operands) {
    if (any(vapply(operands, holds_ids, NA))) lapply(operands, function(x) marked(from_integer64(x))) else operands
}

merge_keys_alike <- function(arguments) {
    keyed <- function(x, y, by = intersect(names(x), names(y)), by.x = by, by.y = by, ...) {
        if (!is.data.frame(x) || !is.data.frame(y)) return(arguments)
        for (keys in Map(c, by.x, by.y)) {
            pair <- alike(list(x[[keys[1]]], y[[keys[2]]]))
            x[[keys[1]]] <- marked(pair[[1]])
            y[[keys[2]]] <- marked(pair[[2]])
        }
        list(x, y, by.x = by.x, by.y = by.y, ...)
    }
    do.call(keyed, arguments)
}

whole_formats_as_text <- function(arguments) {
    if (!any(vapply(arguments, holds_ids, NA))) return(arguments)
    no_fraction <- all(vapply(Filter(is.double, arguments), function(x) are_whole(bare(x)), NA))
    whole_format <- paste0("%%(*SKIP)(*F)|%[di]", if (no_fraction) "|%\\.0?f")
    arguments[[1]] <- gsub(whole_format, "%s", arguments[[1]], perl = TRUE)
    lapply(arguments, as_digits)
}

# What is done to the arguments of each function that has a mask.
MASKED <- list(
    list(prepare = each(as_digits), names = c(
        "as.character", "cat", "formatC", "fwrite", "grepl", "gsub", "nchar", "paste", "paste0", "sub", "substr",
        "substring", "toJSON", "toString",
        paste0("str_", c("c", "detect", "ends", "extract", "length", "pad", "remove", "replace", "starts", "sub"))
    )),
    list(prepare = each(as_nearest), names = c(
        "as.double", "as.numeric", "colMeans", "colSums", "cor", "cov", "findInterval", "hist", "rowMeans", "rowSums",
        "scale", "sd", "var", "weighted.mean"
    )),
    list(prepare = operands_marked, names = c(COMPARISONS, names(WHOLE_ARITHMETIC), "/", "^")),
    list(prepare = each(marked), names = c(
        "as.factor", "cumsum", "exp", "factor", "log", "log10", "log2", "prod", "round", "signif", "split",
        "sqrt", "sum", "table", "tapply", "write.csv", "write.table"
    )),
    list(prepare = alike, names = c(
        "%in%", "between", "c", "fcoalesce", "fifelse", "identical", "ifelse", "intersect", "is.element", "match",
        "max", "min", "pmax", "pmin", "setdiff", "union"
    )),
    list(prepare = each(bare), names = c("is.vector", "rbind", "rbindlist")),
    list(prepare = each(from_integer64), names = c("mapply", "order", "sapply", "unlist", "vapply")),
    list(prepare = identity, names = c("case_when", "coalesce", "if_else", "lag", "lead", "map_dbl")),
    list(prepare = merge_keys_alike, names = "merge"),
    list(prepare = whole_formats_as_text, names = "sprintf"),
    # A stand-in means nothing to a later job.
    list(prepare = each(function(x) if (holds_ids(x)) as_integer64(x) else x), names = "saveRDS")
)

are_ordinary <- function(arguments) {
    for (x in arguments) if (is.object(x) || is.list(x) || holds_ids(x)) return(FALSE)
    TRUE
}

# `find` gives the function itself, whose package may be attached later.
mask <- function(name, find = function() get(name, globalenv(), mode = "function")) {
    group <- Find(function(group) name %in% group$names, MASKED)
    if (is.null(group)) return(find())
    function(...) {
        original <- find()
        arguments <- list(...)
        # A loop calls operators on single numbers, and must not pay for the rest.
        if (is.primitive(original) && are_ordinary(arguments)) return(original(...))
        prepared <- group$prepare(arguments)
        # Some functions label their result with the code of their arguments.
        result <- withVisible(
            if (is.primitive(original) || !identical(prepared, arguments)) {
                do.call(original, prepared, quote = TRUE, envir = parent.frame())
            } else {
                eval(quote(original(...)), list(original = original, ... = environment()$...), parent.frame())
            }
        )
        value <- result$value
        # A data.table must not be copied.
        if (is.atomic(value) || identical(class(value), "data.frame")) value <- throughout(value, marked)
        if (result$visible) value else invisible(value)
    }
}

mask_exported <- function(package, name) {
    exported <- getExportedValue(as.character(substitute(package)), as.character(substitute(name)))
    mask(as.character(substitute(name)), function() exported)
}

teach_large_ids <- function() {
    if (length(masks)) return()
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
    for (group in MASKED) list2env(sapply(group$names, mask, simplify = FALSE), masks)
    masks[["::"]] <- mask_exported
    masks$.large_id <- from_digits
    # Otherwise data.table sums and compares without R's functions.
    options(datatable.optimize = 0L, datatable.auto.index = FALSE)
}
