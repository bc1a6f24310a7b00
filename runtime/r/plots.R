# Every page that a step draws becomes a file in one folder, named in order.

INCHES <- c(8, 5.5)
PIXELS_PER_INCH <- 120

is_plot <- function(value) inherits(value, c("ggplot", "trellis", "recordedplot", "grob", "ggsurvplot"))

open_gallery <- function(folder, image_type) {
    grDevices::graphics.off()
    devices <- 0
    before <- options(device = function(...) {
        devices <<- devices + 1
        pages <- file.path(gsub("%", "%%", folder, fixed = TRUE), sprintf("%05d-%%05d", devices))
        if (image_type == "svg") {
            grDevices::svg(pages, INCHES[1], INCHES[2])
        } else {
            grDevices::png(pages, INCHES[1], INCHES[2], units = "in", res = PIXELS_PER_INCH)
        }
    })
    # ggplot2 notes a plot as its last just before it asks for a page.
    drawn <- list()
    setHook("before.grid.newpage", function() {
        if (isNamespaceLoaded("ggplot2")) drawn[[length(drawn) + 1]] <<- ggplot2::last_plot()
    }, "replace")

    list(
        file = file.path(folder, paste0("graphics.", image_type)),
        show_returned = function(value, is_visible) {
            if (!is_plot(value) || any(vapply(drawn, identical, NA, value))) return()
            # print() draws a plot and returns it invisibly.
            if (!is_visible && !inherits(value, "ggplot") && grDevices::dev.cur() != 1) return()
            if (!inherits(value, "grob")) return(print(value))
            # Functions such as grid.arrange() return what they have drawn.
            if (grDevices::dev.cur() == 1) grid::grid.draw(value)
        },
        close = function() {
            grDevices::graphics.off()
            options(before)
        }
    )
}
