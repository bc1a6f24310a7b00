# These functions read data frames from the files of to_r.py, and write them for from_r.py.

read_bytes <- function(file) readBin(file, "raw", file.size(file))

read_column <- function(column) {
    count <- column$length
    numbers <- function(type) readBin(column$file, type, count)
    # From a connection, readBin() would break strings at 10,000 bytes.
    texts <- function() readBin(read_bytes(column$file), "character", count)
    pieces <- function(items) {
        lengths <- numbers("integer")
        starts <- cumsum(as.numeric(lengths)) - lengths
        lapply(seq_len(count), function(at) items[starts[at] + seq_len(lengths[at])])
    }
    values <- switch(column$kind,
        logical = as.logical(numbers("integer")),
        integer = numbers("integer"),
        double = numbers("double"),
        digits = from_digits(texts()),
        character = if (count) `Encoding<-`(texts(), "UTF-8") else character(),
        date = .Date(numbers("double")),
        timestamp = .POSIXct(numbers("double"), "UTC"),
        duration = .difftime(numbers("double"), "secs"),
        raw = pieces(read_bytes(paste0(column$file, "-bytes"))),
        list = pieces(read_column(column$items))
    )
    missing <- paste0(column$file, ".missing")
    if (file.exists(missing)) values[as.logical(read_bytes(missing))] <- if (is.list(values)) list(NULL) else NA
    if (column$kind == "double") large$real_doubles <- c(large$real_doubles, looks_mistaken(values))
    values
}

read_table <- function(table) {
    structure(
        lapply(table$columns, read_column),
        names = vapply(table$columns, function(column) column$name, ""),
        row.names = .set_row_names(as.integer(table$rows)),
        class = "data.frame"
    )
}

kind_of <- function(values) {
    classes <- c(factor = "character", integer64 = "integer64", Date = "date", POSIXt = "timestamp", difftime = "duration")
    found <- classes[inherits(values, names(classes), which = TRUE) > 0]
    if (length(found)) found[[1]] else typeof(values)
}

# writeBin() takes at most 2 GB in a call.
write_values <- function(values, file) {
    connection <- file(file, "wb")
    on.exit(close(connection))
    for (start in seq(0, length(values), by = 1e5)) {
        writeBin(values[start + seq_len(min(1e5, length(values) - start))], connection, useBytes = TRUE)
    }
}

write_column <- function(values, folder, file, unusable) {
    if (is.data.frame(values) || prod(dim(values)[-1]) != 1) unusable("it has several dimensions. Split it into columns")
    kind <- kind_of(values)
    if (kind == "list") return(write_list(unclass(values), folder, file, unusable))
    if (!is.null(mistake <- large_id_mistake(values))) unusable(mistake)
    if (holds_ids(values)) {
        if (!are_whole(bare(values))) unusable("it mixes integers above 2^53 with fractions. Call as.numeric() on them")
        kind <- "digits"
    }
    if (is.character(values) && !all(validEnc(values))) unusable("its text is not valid UTF-8. Convert it with iconv()")
    if (kind == "integer64") loadNamespace("bit64")
    missing <- if (kind == "double") is.na(values) & !is.nan(values) else is.na(values)
    plain <- switch(kind,
        character = enc2utf8(as.character(if (is.factor(values)) values else unclass(values))),
        digits = replace(as_digits(values), is.na(values), ""),
        logical = ,
        integer = as.integer(unclass(values)),
        double = ,
        integer64 = ,
        date = as.double(unclass(values)),
        timestamp = as.double(as.POSIXct(values)),
        duration = as.double(values, units = "secs"),
        unusable(paste("it holds", kind, "values. Convert them, for example with as.character()"))
    )
    # A factor may have NA as a level.
    if (kind == "character") missing <- is.na(plain)
    write_values(plain, file.path(folder, file))
    write_values(as.raw(missing), file.path(folder, paste0(file, ".missing")))
    list(file = file, kind = kind)
}

write_list <- function(values, folder, file, unusable) {
    missing <- vapply(values, is.null, NA)
    present <- unname(values[!missing])
    if (any(vapply(present, function(each) is.list(each) && (is.object(each) || !is.null(names(each))), NA))) {
        unusable("it is a list of tables, models or named lists. Unnest or drop it")
    }
    if (!all(vapply(present, function(each) is.list(each) || (is.atomic(each) && length(dim(each)) < 2), NA))) {
        unusable("it is a list of things other than vectors")
    }
    is_blank <- vapply(present, function(each) is.logical(each) && all(is.na(each)), NA)
    kinds <- unique(vapply(present[!is_blank], kind_of, ""))
    if (length(kinds) > 1 && !setequal(kinds, c("integer", "double"))) {
        unusable(paste("it is a list that mixes", paste(sort(kinds), collapse = " and ")))
    }
    write_values(lengths(values, use.names = FALSE), file.path(folder, file))
    write_values(as.raw(missing), file.path(folder, paste0(file, ".missing")))
    if (identical(kinds, "raw")) {
        if (any(lengths(present[is_blank]))) unusable("it is a list that mixes raw and NA. Use NULL for what is missing")
        write_values(unlist(present[!is_blank]), file.path(folder, paste0(file, "-bytes")))
        return(list(file = file, kind = "raw"))
    }
    present <- lapply(present, function(each) if (is.factor(each)) as.character(each) else each)
    # c() takes its class from the first of its arguments.
    items <- if (length(kinds)) do.call(c, c(list(present[!is_blank][[1]][0]), present)) else as.logical(unlist(present))
    list(file = file, kind = "list", items = write_column(items, folder, paste0(file, "-items"), unusable))
}

# A matrix or table in a column, as aggregate() leaves one, becomes a column for each of its own: age.mean, age.sd.
spread <- function(values, name) {
    nests <- if (is.data.frame(values)) length(values) > 0 else is.matrix(values) && ncol(values) > 1
    if (!nests) return(structure(list(values), names = name))
    labels <- colnames(values)
    do.call(c, lapply(seq_len(ncol(values)), function(at) {
        label <- if (is.null(labels) || labels[at] %in% c(NA, "")) at else enc2utf8(labels[at])
        spread(if (is.data.frame(values)) .subset2(values, at) else values[, at], paste0(name, ".", label))
    }))
}

# `origin` is from origin_finder(), and `words` from read_code().
write_table <- function(table, origin, words, folder) {
    columns <- lapply(seq_along(table), function(at) .subset2(table, at))
    names <- enc2utf8(as.character(names(table)))[seq_along(columns)]
    names[is.na(names)] <- paste0("V", which(is.na(names)))
    columns <- do.call(c, unname(Map(spread, columns, names)))
    names <- as.character(names(columns))
    if (row_names_hold_data(table, origin, words)) {
        columns <- c(list(as.character(attr(table, "row.names"))), columns)
        names <- c(utils::tail(make.unique(c(names, "row_name"), "_"), 1), names)
    }
    list(columns = lapply(seq_along(columns), function(at) {
        unusable <- function(reason) refuse("Column “", names[at], "” can't be part of a table: ", reason, ".")
        if (!is.null(mistake <- large_id_mistake(names[at]))) unusable(mistake)
        described <- list(name = names[at], origin = origin(names[at]))
        c(described, write_column(columns[[at]], folder, as.character(at), unusable))
    }))
}
