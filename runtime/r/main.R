# This script starts IRkernel. Each request calls `serve`, which reads its arguments from a file and replies in another.
# This code sees only base R, so that nothing a node defines or attaches can change it.

if (!requireNamespace("IRkernel", quietly = TRUE)) quit(status = 86)

FOLDER <- Sys.getenv("FLINTBOOK_R")
PARTS <- c(
    "large_ids", "large_id_methods", "large_id_masks", "code", "origins", "row_names", "tables", "files", "plots",
    "steps", "cache", "shared_code"
)
for (part in PARTS) {
    sys.source(file.path(dirname(Sys.getenv("FLINTBOOK_R_MAIN")), paste0(part, ".R")), environment())
}
CALLS <- list(
    run = run_step,
    export = export_result,
    keep = keep_result,
    restore = restore_result
)

# IRkernel replaces these functions with ones that talk to a notebook, before each request.
ORIGINALS <- mget(c("quit", "q", "readline"), baseenv())
PLOT_HOOKS <- c("persp", "before.plot.new", "before.grid.newpage")
state <- new.env()

# Asks the job's kernel, over Jupyter's input channel.
ask <- function(question) {
    answer <- suspendInterrupts(state$ask(question))
    if (!nzchar(answer)) refuse("The input could not be read.")
    jsonlite::parse_json(answer)
}

# Nodes behave as they would in a script, and their output goes straight to the log.
leave_notebook <- function() {
    state$ask <- base::readline
    for (name in names(ORIGINALS)) {
        unlockBinding(name, baseenv())
        assign(name, ORIGINALS[[name]], baseenv())
        lockBinding(name, baseenv())
    }
    for (hook in PLOT_HOOKS) setHook(hook, NULL, "replace")
    options(jupyter.in_kernel = FALSE, cli.num_colors = 1, crayon.enabled = FALSE, width = 120)
    sink(getConnection(1))
}

log_message <- function(condition) {
    cat(conditionMessage(condition), if (inherits(condition, "rlang_message")) "\n", sep = "", file = stderr())
    tryInvokeRestart("muffleMessage")
}

log_warning <- function(condition) {
    if (getOption("warn") >= 2) stop(conditionMessage(condition), call. = FALSE)
    if (getOption("warn") >= 0) cat("Warning: ", conditionMessage(condition), "\n", sep = "", file = stderr())
    tryInvokeRestart("muffleWarning")
}

serve <- function() {
    sinks <- sink.number()
    hooks <- lapply(PLOT_HOOKS, getHook)
    on.exit(Map(setHook, PLOT_HOOKS, hooks, "replace"))
    leave_notebook()
    request <- jsonlite::read_json(file.path(FOLDER, "request.json"))
    busy <- file.path(FOLDER, "busy")
    frames <- list()
    reply <- suspendInterrupts(tryCatch(
        withCallingHandlers(
            {
                file.create(busy)
                # Compiling pays for users' loops, but not for code that runs once.
                compiler::enableJIT(if (request$name == "run") 3 else 0)
                list(value = allowInterrupts(do.call(CALLS[[request$name]], request$arguments)))
            },
            message = log_message,
            warning = log_warning,
            error = function(condition) frames <<- user_frames(condition, sys.calls())
        ),
        error = function(condition) list(error = error_text(condition), frames = frames),
        interrupt = function(condition) list(error = "Interrupted.", frames = list()),
        finally = unlink(busy)
    ))
    compiler::enableJIT(0)
    while (sink.number() > sinks) sink()
    json <- jsonlite::toJSON(reply, auto_unbox = TRUE, null = "null")
    writeLines(json, file.path(FOLDER, "reply.json"), useBytes = TRUE)
}

# R would write the id 100000 as 1e+05. With this, no whole number up to 2^53 gets an exponent.
options(flintbook.serve = serve, scipen = 11)
compiler::enableJIT(0)
IRkernel::main(file.path(FOLDER, "connection.json"))
