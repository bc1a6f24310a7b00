# A node's own calls pass through masks, which know a stand-in of large_ids.R by its value. They are needed since
# unlist(), `for` and others drop the class that large_id_methods.R goes by.

# This environment is the parent of each node's scope.
masks <- new.env(parent = globalenv())

# Applies `change` to a vector, or to those in a table or a list.
throughout <- function(x, change) {
    if (!is.list(x) || (is.object(x) && !is.data.frame(x))) return(change(x))
    changed <- `attributes<-`(lapply(unclass(x), throughout, change), attributes(x))
    if (identical(changed, x)) x else changed
}

each <- function(change) function(arguments) throughout(arguments, change)

# R would not choose between the methods of two classes.
operands_marked <- function(operands) {
    if (any(vapply(operands, holds_ids, NA))) lapply(operands, function(x) marked(from_integer64(x))) else operands
}

# R looks for a method of sum() by its first argument alone.
first_marked <- function(terms) {
    if (any(vapply(terms, holds_ids, NA))) c(list(with_mark(double())), terms) else terms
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

# A format of whole numbers, such as %020d, becomes one of text for each argument that has large ids.
whole_formats_as_text <- function(arguments) {
    if (length(arguments[[1]]) == 1 && !grepl("%[0-9]*[$*]", arguments[[1]])) {
        found <- gregexpr("%%(*SKIP)(*F)|%[^a-zA-Z]*[a-zA-Z]", arguments[[1]], perl = TRUE)
        formats <- regmatches(arguments[[1]], found)[[1]]
        has_ids <- vapply(arguments[-1], holds_ids, NA)[seq_along(formats)]
        for (at in which(has_ids & grepl("^%-?[0-9]*([di]|\\.0?f)$", formats))) {
            width <- sub("^%(-?[0-9]*).*", "\\1", formats[at])
            digits <- as_digits(arguments[[at + 1]])
            zeros <- strrep("0", if (startsWith(width, "0")) pmax(as.integer(width) - nchar(digits), 0) else 0)
            padded <- paste0(ifelse(startsWith(digits, "-"), "-", ""), zeros, sub("-", "", digits))
            arguments[[at + 1]] <- replace(padded, is.na(digits), NA)
            formats[at] <- paste0("%", sub("^0+", "", width), "s")
        }
        regmatches(arguments[[1]], found) <- list(formats)
    }
    lapply(arguments, as_digits)
}

# Each group says what is done to the arguments of the functions that it masks.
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
        "as.factor", "cumsum", "exp", "factor", "log", "log10", "log2", "round", "signif", "split", "sqrt",
        "table", "tapply", "write.csv", "write.table"
    )),
    list(prepare = first_marked, names = c("prod", "sum")),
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

fill_masks <- function() {
    for (group in MASKED) list2env(sapply(group$names, mask, simplify = FALSE), masks)
    masks[["::"]] <- mask_exported
    masks$.large_id <- from_digits
}
