# Usage: install.R LIBRARY RESULT [NAME:CONSTRAINTS]...
# The script installs each NAME and what it needs, unless a fitting version is there. RESULT gets "name version" lines.

arguments <- commandArgs(trailingOnly = TRUE)
library_folder <- arguments[1]
requests <- arguments[-(1:2)]
wanted <- setNames(strsplit(sub("^[^:]*:", "", requests), ","), sub(":.*", "", requests))
.libPaths(c(library_folder, .libPaths()))
options(timeout = 600, warn = 1)

repository <- contrib.url(Sys.getenv("CRAN_URL"), type = "source")
# A repository can list a package once for each range of R's versions. Only what this R can run is on offer.
delayedAssign("offered", available.packages(repository, filters = c("R_version", "OS_type", "duplicates")))
delayedAssign("listed_at_all", available.packages(repository, filters = "duplicates"))
built_in <- c("R", rownames(installed.packages(.Library, priority = "base")))
chosen <- character()
under_way <- character()

version_in <- function(constraints) sub("^[<>=!]+", "", constraints)

fits <- function(version, constraints) {
  holds <- function(each) match.fun(sub("[0-9].*", "", each))(package_version(version), version_in(each))
  !is.na(version) && all(vapply(constraints, holds, TRUE))
}

installed_description <- function(name) {
  folder <- find.package(name, .libPaths(), quiet = TRUE)
  if (length(folder)) read.dcf(file.path(folder, "DESCRIPTION"))[1, ] else c(Version = NA)
}

# The repository lists only the newest version of a package. Older ones are in its archive.
download <- function(name, constraints) {
  newest <- if (name %in% rownames(offered)) offered[name, "Version"] else NA
  exact <- version_in(constraints[startsWith(constraints, "==")])[1]
  version <- if (fits(newest, constraints)) newest else exact
  absent <- paste0("The R repository has no ", trimws(paste(name, paste(constraints, collapse = ","))), ".")
  if (!nrow(offered) && !nrow(listed_at_all)) stop("The R repository could not be read, or is empty.")
  if (is.na(newest) && name %in% rownames(listed_at_all)) {
    absent <- paste0(
      "R ", getRversion(), " on this server can't run ", name, " ", listed_at_all[name, "Version"],
      ". Ask for the exact version of an older one that the R repository has."
    )
  }
  if (!is.na(newest)) absent <- paste0(absent, " Its newest is ", newest, "; an older one needs its exact version.")
  if (!fits(version, constraints)) stop(absent)
  file <- file.path(tempdir(), paste0(name, "_", version, ".tar.gz"))
  folder <- if (identical(version, newest)) offered[name, "Repository"] else file.path(repository, "Archive", name)
  message("Downloading ", name, " ", version)
  tryCatch(download.file(file.path(folder, basename(file)), file, quiet = TRUE), error = function(e) stop(absent))
  file
}

provide_dependencies <- function(description, fields) {
  listed <- description[intersect(fields, names(description))]
  for (entry in Filter(nzchar, unlist(strsplit(gsub("[[:space:])]", "", listed), ",")))) {
    parts <- strsplit(entry, "(", fixed = TRUE)[[1]]
    provide(parts[1], parts[-1])
  }
}

provide <- function(name, constraints) {
  if (name %in% c(built_in, under_way)) return()
  constraints <- unique(c(wanted[[name]], constraints))
  if (fits(chosen[name], constraints)) return()
  under_way <<- c(under_way, name)
  description <- installed_description(name)
  if (fits(description["Version"], constraints)) {
    provide_dependencies(description, c("Depends", "Imports"))
  } else {
    file <- download(name, constraints)
    untar(file, file.path(name, "DESCRIPTION"), exdir = tempdir())
    description <- read.dcf(file.path(tempdir(), name, "DESCRIPTION"))[1, ]
    provide_dependencies(description, c("Depends", "Imports", "LinkingTo"))
    install.packages(file, library_folder, repos = NULL, type = "source")
    # R only warns of a failed installation, so the installed version is checked.
    if (!identical(installed_description(name)[["Version"]], description[["Version"]])) {
      stop("The R package ", name, " ", description[["Version"]], " could not be built. The log says why.")
    }
  }
  under_way <<- setdiff(under_way, name)
  chosen[name] <<- description[["Version"]]
}

tryCatch(
  for (name in names(wanted)) provide(name, character()),
  error = function(error) {
    message("error: ", conditionMessage(error))
    quit(status = 1)
  }
)
writeLines(paste(names(chosen), chosen), arguments[2])
