"""An export doesn't say which of a node's parameters are pandas tables or transform inputs, so this module guesses."""

import ast
import re
from collections.abc import Iterable

from workbook.code.python_scopes import uses
from workbook.code.python_syntax import dotted_name, find_function, named_parameters, parse


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPARK_ONLY = _words("""alias cache cast coalesce collect createOrReplaceTempView crossJoin distinct dropDuplicates
    groupBy isNotNull isNull limit orderBy persist printSchema randomSplit repartition select selectExpr show sort
    toDF toPandas union unionAll unionByName withColumn withColumnRenamed withColumns""")
PANDAS_METHODS = _words("""applymap assign copy cumsum duplicated hist idxmax idxmin info insert isna isnull iterrows
    itertuples map median merge nlargest notna notnull nsmallest nunique pivot_table quantile query rename reindex
    reset_index rolling select_dtypes set_index shift sort_index sort_values std to_csv to_dict to_list to_numpy tolist
    unique value_counts""")
# These accessors count only when something is taken from them: alone, each could be a column of a Spark table.
PANDAS_ACCESSORS = _words("at dt iat iloc loc shape str")
# Both pandas and Spark have these methods, and each gives back a value of its own kind.
_SHARED = _words(
    "agg astype drop drop_duplicates dropna fillna filter groupby join max mean min replace sample sum where"
)
_TRANSFORM_CALLS = {
    "python": re.compile(r"(?<![\w.])(\w+)\.(?:filesystem|dataframe)\(\)"),
    "r": re.compile(r"(?<![\w.$])(\w+)\$(?:fileSystem|data\.frame|spark\.df)\(\)"),
}
_PANDAS_KEYWORDS = _words("as_index axis by columns inplace")
_PANDAS_FUNCTIONS = re.compile(
    r"len|(pd|pandas)\.(concat|crosstab|get_dummies|melt|merge|pivot_table|to_datetime|to_numeric)"
    r"|(sns|seaborn)\.\w+|px\.\w+|spark\.createDataFrame|train_test_split|\w+\.fit_transform"
)


def used_as_transform_inputs(language: str, code: str, aliases: Iterable[str]) -> list[str]:
    if language not in _TRANSFORM_CALLS:
        return []
    # A call counts only if it stands before any comment on its line.
    lines = (line.partition("#")[0] for line in code.split("\n"))
    receivers = {name for line in lines for name in _TRANSFORM_CALLS[language].findall(line)}
    return [alias for alias in aliases if alias in receivers]


def used_as_pandas(code: str, name: str) -> set[str]:
    """Returns the parameters that are used as only a pandas table can be, and never as only a Spark one can."""
    tree = parse(code)
    function = tree and find_function(tree, name)
    if not function:
        return set()
    # `holds` maps each variable to the parameter whose kind of table it holds at this point of the code.
    holds: dict[str, str | None] = {parameter.arg: parameter.arg for parameter in named_parameters(function.args)}
    assigned: dict[ast.AST, str] = {}
    signs: dict[str | None, set[str]] = {"pandas": set(), "spark": set(), None: set()}
    for statement in function.body:
        # Most nodes settle the matter in their first lines.
        if all(parameter is None or parameter in signs["spark"] for parameter in holds.values()):
            break
        scope = ast.Module([statement], [])
        parents = {child: node for node in ast.walk(scope) for child in ast.iter_child_nodes(node)}
        for use in uses(scope):
            if not isinstance(use.node, ast.Name) or use.owner is not scope:
                continue
            if use.binds and (use.name in holds or use.node in assigned):
                holds[use.name] = assigned.get(use.node)
            elif not use.binds and (parameter := holds.get(use.name)):
                kind, last = _follow(use.node, parents)
                signs[kind].add(parameter)
                if isinstance(assignment := parents[last], ast.Assign) and assignment.value is last:
                    assigned |= dict.fromkeys(assignment.targets, parameter)
    return signs["pandas"] - signs["spark"]


def _follow(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> tuple[str | None, ast.AST]:
    """Follows a chain of calls, and returns the kind of table that it shows and the last link of that kind."""
    while True:
        parent = parents[node]
        outer = parents.get(parent)
        match parent:
            case ast.Subscript(ctx=ast.Load()) if parent.value is node:
                node = parent
            case ast.Subscript() if parent.value is node:
                return "pandas", node
            case ast.Attribute(attr=method) if isinstance(outer, ast.Call) and outer.func is parent:
                if method in SPARK_ONLY:
                    return "spark", node
                if method in PANDAS_METHODS or (
                    method in _SHARED and any(keyword.arg in _PANDAS_KEYWORDS for keyword in outer.keywords)
                ):
                    return "pandas", node
                if method not in _SHARED:
                    return None, node
                node = outer
            case ast.Attribute(attr=attribute):
                if attribute in ("rdd", "write", "schema", "na"):
                    return "spark", node
                # The attribute may be a column, as in `table.age.tolist()`.
                is_series = isinstance(outer, ast.Attribute) and outer.attr in PANDAS_METHODS
                if is_series and attribute not in ("columns", "dtypes", "sparkSession"):
                    return "pandas", node
                taken_from = isinstance(outer, ast.Attribute if attribute in ("str", "dt") else ast.Subscript)
                is_accessor = attribute in PANDAS_ACCESSORS and taken_from and getattr(outer, "value", None) is parent
                return "pandas" if is_accessor or isinstance(parent.ctx, ast.Store) else None, node
            case _:
                call = outer if isinstance(parent, ast.keyword | ast.List) else parent
                needs_pandas = isinstance(call, ast.Call) and _PANDAS_FUNCTIONS.fullmatch(dotted_name(call.func) or "")
                return "pandas" if needs_pandas else None, node
