# No double holds the whole numbers beyond ±2^53.
#
# Each gets a stand-in: a double of about 1e284 that is its own, and that sorts as it does. So a bigint is `numeric`
# whatever its values, and all that only moves, matches or sorts values is right, in any package. What reads a value
# goes through large_id_methods.R and large_id_masks.R.

EXACT <- 2^53
# The stand-ins differ within 15 digits, since merge() and factor() compare doubles by their text.
FIRST_SLOT <- 1e14
LAST_SLOT <- 1e15 - 1
SLOT_SIZE <- 1e270
# Arithmetic that mistook stand-ins for values lands in this range.
MISTAKEN <- c(1e250, 1e300)

# `large` lists the magnitudes with a stand-in, in rising order. `real_doubles` are input values that look mistaken.
large <- list2env(list(digits = character(), slots = numeric(), stand_ins = numeric(), real_doubles = numeric()))

has_large_ids <- function() length(large$digits) > 0

# The class only makes R look for methods. By its name, code sees the same class as on a day with small ids.
is_marked <- function(x) identical(oldClass(x), "numeric")
bare <- function(x) if (is_marked(x)) unclass(x) else x
with_mark <- function(x) `attr<-`(x, "class", "numeric")

# Returns the place of each value among the large ids, or 0.
places_of <- function(x) {
    sizes <- abs(as.vector(unclass(x)))
    candidates <- which(sizes > EXACT)
    wanted <- sizes[candidates]
    # findInterval() reads all the stand-ins at each call, which in a loop over the rows would take hours.
    places <- if (length(wanted) > 100) findInterval(wanted, large$stand_ins) else vapply(wanted, bisect, 0)
    replace(numeric(length(sizes)), candidates, places * (large$stand_ins[pmax(places, 1)] == wanted & places > 0))
}

bisect <- function(size) {
    low <- 0
    high <- length(large$stand_ins)
    while (low < high) {
        middle <- ceiling((low + high) / 2)
        if (large$stand_ins[middle] <= size) low <- middle else high <- middle - 1
    }
    low
}

holds_ids <- function(x) {
    if (!has_large_ids() || !is.double(x) || (is.object(x) && !is_marked(x))) return(FALSE)
    candidates <- unclass(x)[which(abs(unclass(x)) > EXACT)]
    length(candidates) > 0 && (places_of(candidates[1]) > 0 || any(places_of(candidates) > 0))
}

marked <- function(x) if (holds_ids(x)) with_mark(x) else bare(x)

are_whole <- function(x) all(is.na(x) | (x == trunc(x) & (abs(x) <= EXACT | places_of(x) > 0)))

as_digits <- function(x) {
    if (!holds_ids(x)) return(bare(x))
    x <- bare(x)
    places <- places_of(x)
    is_large <- places > 0
    digits <- character(length(x))
    digits[!is_large] <- as.character(x[!is_large])
    digits[is_large] <- large$digits[places[is_large]]
    negative <- which(is_large & x < 0)
    digits[negative] <- paste0("-", digits[negative])
    `attributes<-`(digits, attributes(x))
}

as_nearest <- function(x) {
    if (holds_ids(x)) `attributes<-`(as.numeric(as_digits(x)), attributes(bare(x))) else bare(x)
}

# `digits` are whole numbers as text, with no leading zeros.
from_digits <- function(digits) {
    values <- as.numeric(digits)
    size <- sub("-", "", digits, fixed = TRUE)
    is_large <- which(abs(values) >= EXACT & size != "9007199254740992")
    if (!length(is_large)) return(values)
    size <- size[is_large]
    places <- match(size, large$digits)
    if (anyNA(places)) {
        add_large_ids(unique(size[is.na(places)]))
        places <- match(size, large$digits)
    }
    values[is_large] <- sign(values[is_large]) * large$stand_ins[places]
    with_mark(values)
}

add_large_ids <- function(digits) {
    teach_large_ids()
    slots <- c(large$slots, rep(NA, length(digits)))
    digits <- c(large$digits, digits)
    rising <- order(nchar(digits, "bytes"), digits, method = "radix")
    slots <- fill_slots(c(FIRST_SLOT, slots[rising], LAST_SLOT), log(c(EXACT / 2, as.numeric(digits[rising]), 1e39)))
    if (is.unsorted(slots, strictly = TRUE)) {
        refuse("This code makes too many numbers above 2^53 one after another. Compute them in one step, or in SQL.")
    }
    large$digits <- digits[rising]
    large$slots <- slots[-c(1, length(slots))]
    large$stand_ins <- large$slots * SLOT_SIZE
}

# Half of a gap is shared out evenly and half by size, which leaves room both among the new ids and beyond them.
fill_slots <- function(slots, sizes) {
    new <- which(is.na(slots))
    known <- which(!is.na(slots))
    gap <- findInterval(new, known)
    before <- known[gap]
    after <- known[gap + 1]
    # Uneven steps keep the mean of two stand-ins, or one from another job, from passing for an id.
    evenly <- (new - before + sin(new^2 + Sys.getpid()) / 4) / (after - before)
    by_size <- (sizes[new] - sizes[before]) / (sizes[after] - sizes[before])
    share <- ifelse(is.finite(by_size), (evenly + by_size) / 2, evenly)
    replace(slots, new, slots[before] + round(share * (slots[after] - slots[before])))
}

from_integer64 <- function(x) {
    if (inherits(x, "integer64")) `names<-`(from_digits(as.character(x)), names(x)) else x
}

as_integer64 <- function(x) {
    if (!requireNamespace("bit64", quietly = TRUE)) refuse("Computing with integers above 2^53 needs the package bit64.")
    digits <- as.character(as_digits(if (is.logical(x)) as.integer(x) else x))
    exact <- bit64::as.integer64(digits)
    if (!identical(as.character(exact), digits)) refuse("R can't compute exactly with integers of more than 64 bits.")
    exact
}

# `compute` works on bit64's integers, which only warn when they overflow.
exactly <- function(compute, ...) {
    operands <- lapply(list(...), as_integer64)
    from_integer64(withCallingHandlers(do.call(compute, operands), warning = function(condition) {
        if (grepl("overflow", conditionMessage(condition))) refuse("The result is too large for a bigint.")
    }))
}

looks_mistaken <- function(x) x[which(abs(x) >= MISTAKEN[1] & abs(x) < MISTAKEN[2])]

# Returns why a result's column can't be trusted, if a stand-in was taken for a value in making it.
large_id_mistake <- function(values) {
    if (!has_large_ids()) return(NULL)
    cure <- "by a function that can't read integers above 2^53. Call as.%s() on them first, or do that step in SQL"
    if (is.character(values) && any(grepl("[0-9]{6}e\\+284|[0-9]{285}", values, perl = TRUE, useBytes = TRUE))) {
        return(paste("its text was made", sprintf(cure, "character")))
    }
    if (is.double(values) && !inherits(values, "integer64")) {
        odd <- setdiff(looks_mistaken(unclass(values)), large$real_doubles)
        if (any(places_of(odd) == 0)) paste("it was computed", sprintf(cure, "numeric"))
    }
}

# R's parser would round a long number in the code, and a bound such as 1e18 must sort among the stand-ins.
with_exact_numbers <- function(lines) {
    # In this copy each character is one column.
    narrow <- gsub("[^ -~]", "x", gsub("[[:space:]]", " ", lines), perl = TRUE)
    tokens <- utils::getParseData(parse(text = narrow, keep.source = TRUE))
    for (at in rev(which(tokens$token == "NUM_CONST"))) {
        text <- tokens$text[at]
        value <- suppressWarnings(as.numeric(text))
        if (isTRUE(value > EXACT && value < 1e19) && grepl("[e.]", text)) text <- sprintf("%.0f", value)
        if (!grepl("^[1-9][0-9]{15,37}$", text)) next
        line <- lines[tokens$line1[at]]
        rest <- substring(line, tokens$col2[at] + 1, nchar(line))
        lines[tokens$line1[at]] <- paste0(substr(line, 1, tokens$col1[at] - 1), ".large_id('", text, "')", rest)
    }
    lines
}
