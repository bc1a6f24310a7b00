# A returned table's row names may be data. Row numbers are not, nor is what a column already says.

# Filters, samples, rbind() and models turn row numbers into text such as "3", "3.1" and "NA".
NUMBER_LIKE <- "^(NA|[0-9]+)(\\.[0-9]+)*$"
# Only through one of these functions does a key such as a year become a row name.
GROUPERS <- c("acast", "by", "column_to_rownames", "daply", "rowsum", "split", "table", "tapply", "xtabs")
LABELLERS <- c(GROUPERS, "dimnames", "mapply", "names", "row.names", "rownames", "sapply", "setNames", "t")

row_names_hold_data <- function(table, origin, words) {
    is_copy <- function(name) length(origin(name)$columns) > 0
    is_column <- is_copy("row.names")
    names <- attr(table, "row.names")
    if (!is.character(names) && !(is_column && .row_names_info(table) > 0)) return(FALSE)
    names <- as.character(names)
    # rbind() numbers the rows of each part after the part's name.
    parts <- sub("\\.[0-9]+$", "", names)
    if (!is_column && all(grepl(NUMBER_LIKE, names))) {
        is_resampled <- "NA" %in% parts || (anyDuplicated(parts) && identical(make.unique(parts), names))
        counts <- identical(names, as.character(seq_along(names)))
        if (is_resampled || !any(words %in% if (counts) GROUPERS else LABELLERS)) return(FALSE)
    }
    repeats <- function(column, name) {
        texts <- if (is.character(column) || is.factor(column) || (is.numeric(column) && is_copy(name))) as_digits(column)
        identical(as.character(texts), names) || identical(as.character(texts), parts)
    }
    !any(unlist(Map(repeats, table, names(table))))
}
