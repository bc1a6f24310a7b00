"""An invented export in three languages, with the irregularities that real ones have."""

from textwrap import dedent

SAVED, UNSAVED = "ri.foundry.main.dataset.", "ri.vector.main.execute."
CHAIN = {
    "py": "def {name}({parent}):\n    return {parent}.withColumn('n', F.col('n') + 1)",
    "R": "{name} <- function({parent}) {{\n    {parent}$n <- {parent}$n + 1\n    {parent}\n}}",
    "sql": "SELECT id, n + 1 AS n FROM {parent}",
}
BANNER = f"{'#' * 49}\n## Global imports and functions included below ##\n{'#' * 49}"


class Export:
    """Nodes are saved if they are named in `saved`. An input that is no node is an imported dataset."""

    def __init__(self, salt, saved=()):
        self.salt, self.saved, self.nodes, self.global_code = salt, set(saved), {}, {}

    def add(self, language, name, code, *aliases):
        self.nodes[name] = language, dedent(code).strip("\n"), aliases

    def add_chain(self, parent, length):
        for number in range(1, length + 1):
            language, name = list(CHAIN)[number % 3], f"link_{number}"
            self.add(language, name, CHAIN[language].format(name=name, parent=parent), parent)
            parent = name

    def rid(self, alias):
        name = alias.lower()
        return f"{UNSAVED if name in self.nodes.keys() - self.saved else SAVED}{self.salt}-{name}"

    def text(self, language):
        blocks = []
        for name, (own, code, aliases) in sorted(self.nodes.items()):
            lines = [f'Output(rid="{self.rid(name)}")', *(f'{a}=Input(rid="{self.rid(a)}")' for a in sorted(aliases))]
            if own == language:
                blocks.append("@transform_pandas(\n    " + ",\n    ".join(lines) + f"\n)\n{code}\n\n")
        return self.global_code.get(language, "") + "".join(blocks)

    def write(self, folder):
        """With no workbook.yml, and CRLF throughout the R file."""
        folder.mkdir(parents=True)
        for language in CHAIN:
            (folder / f"pipeline.{language}").write_text(self.text(language), newline="\r\n" if language == "R" else "")


def clinic(salt):
    export = Export(salt, saved=["cohort", "fit", "slope", "by_site", "age_plot", "link_20", "link_40"])
    export.global_code = {"py": "from pyspark.sql import functions as F\n\f\n\n", "R": "YEARS <- 10\n\n"}
    export.add(
        "py",
        "sites",
        """
        from pyspark.sql.types import *
        def sites():
            schema = StructType([StructField("site", StringType(), True), StructField("beds", IntegerType(), True)])
            return spark.createDataFrame([["Tromsø",12],["Oslo",None]], schema=schema)
        """,
    )
    export.add(
        "sql",
        "cohort",
        """
        -- With ANSI mode off, an age that is no number is null.
        SELECT id, site, CAST(age AS int) AS age, seen FROM Patients WHERE site <> "closed"; -- done
        """,
        "Patients",
        "sites",
    )
    export.add(
        "R",
        "by_site",
        """
        # Decades by site
        library(dplyr)
        by_site <- function(sites, cohort) {
            cohort %>% inner_join(sites, by = "site") %>% group_by(site = factor(site), beds) %>%
                summarise(decades = in_decades(age), last = max(seen), top = max(id), .groups = "keep")
        }
        in_decades <- function(age) mean(age, na.rm = TRUE) / YEARS
        """,
        "cohort",
        "sites",
    )
    export.add(
        "R",
        "age_plot",
        """
        library(ggplot2)
        age_plot <- function(cohort) {
            # image: svg
            plot(ggplot(cohort) + geom_col(aes(site, age), fill = "#ff0000", na.rm = TRUE))
            hist(cohort$age)
            return(NULL)
        }
        """,
        "cohort",
    )
    export.add(
        "py",
        "beds_plot",
        """
        import matplotlib.pyplot as plt
        @output_image_type('svg')
        def beds_plot(by_site):
            plt.bar(by_site.site.tolist(), by_site.decades.tolist(), color="#00ff00")
            plt.show()
        """,
        "by_site",
    )
    export.add(
        "py",
        "fit",
        f"""
# Fit a line (00000000-0000-0000-0000-000000000000): v0
def fit(visits):
    with Transforms.get_output().filesystem().open("model/line.json", "w") as file:
        json.dump({{"slope": float(visits.iloc[:, 1].mean())}}, file)

{BANNER}

import json
        """.rstrip(),
        "visits",
    )
    export.add(
        "R",
        "slope",
        "slope <- function(fit) data.frame(jsonlite::read_json(fit$fileSystem()$get_path('model/line.json')))",
        "fit",
    )
    export.add("sql", "nameless", "SELECT count(*) FROM patients", "patients")
    export.add("sql", "only_comments", "-- SELECT 1")
    export.add("py", "unfinished", "def unfinished(cohort):", "cohort")
    export.add("R", "void", "")
    export.add_chain("visits", 40)
    return export
