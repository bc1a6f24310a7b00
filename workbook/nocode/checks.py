"""The checks follow the columns through a list of steps, and find what is wrong with each step before it runs."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal, assert_never

from runtime.values.types import Column
from workbook.code.text import suggestion
from workbook.nocode import compiler, expressions, model, text
from workbook.nocode.columns import NUMBER, UNKNOWN, Shape, common_type, family, rounds, summary_type
from workbook.nocode.model import Step, StepList
from workbook.nocode.text import Mistake

MAX_PROBLEMS = 5
_NEED_NUMBERS = ("sum", "avg", "median", "stddev")
_SEARCHES = ("contains", "starts_with", "ends_with", "matches")
_NESTED = ("array", "map", "struct")
_NO_CAST = {("time", "boolean"), ("boolean", "time"), ("number", "binary"), ("time", "binary"), ("boolean", "binary")}
_VALUE_WORDS = {"text": "text", "number": "a number", "float": "a number", "boolean": "true or false", "date": "a date"}
_KEEP_ORDER = ("select", "drop", "rename", "cast", "filter", "compute", "fill", "limit")


@dataclass(frozen=True)
class StepProblem:
    message: str
    # An unfinished step can't be compiled. An error would fail the run, and a warning may be no fault at all.
    # Only an unfinished step stops a run, since Spark may accept what these checks take for an error.
    severity: Literal["unfinished", "error", "warning"]


@dataclass(frozen=True)
class CheckedStep:
    id: str
    # These columns reach the step. They are None if they are unknown.
    incoming: list[Column] | None
    problems: list[StepProblem]


def check(step_list: StepList, inputs: Mapping[str, Shape]) -> tuple[list[CheckedStep], Shape]:
    """Returns the checked steps and the columns of the result. `inputs` is by alias."""
    shape, checked, is_sorted = inputs.get(step_list.source, Shape()), [], False
    for step in step_list.steps:
        if not step.enabled:
            checked.append(CheckedStep(step.id, shape.columns, []))
            continue
        other = inputs.get(step.input) if isinstance(step, model.JoinStep | model.UnionStep) else None
        reader = _Reader(shape, other or Shape())
        result = Shape(reader.follow(step), reader.is_old)
        try:
            compiler.query_of(step, "input", inputs)
            for name in result.repeated.keys() - shape.repeated.keys():
                reader.error(f"Two columns would be named {result.repeated[name]}.")
        except Mistake as mistake:
            reader.problems.insert(0, StepProblem(str(mistake), "unfinished"))
        if step.kind == "limit" and not is_sorted:
            reader.warn("Without a Sort before it, the rows that are kept can differ from run to run.")
        is_sorted = step.kind == "sort" or (is_sorted and step.kind in _KEEP_ORDER)
        checked.append(CheckedStep(step.id, shape.columns, list(dict.fromkeys(reader.problems))[:MAX_PROBLEMS]))
        # A step that was just added has no columns yet, and that should not turn all the later ones red.
        named = [column for column in result.columns or () if column["name"]]
        shape = Shape(named or (None if result.columns is None else shape.columns), result.is_old)
    return checked, shape


class _Reader:
    """Reads one step. A blank field is the compiler's to report."""

    def __init__(self, shape: Shape, other: Shape) -> None:
        self.shape, self.other = shape, other
        self.is_old = shape.is_old or other.is_old
        self.problems: list[StepProblem] = []

    def error(self, message: str) -> None:
        self.problems.append(StepProblem(message, "warning" if self.is_old else "error"))

    def warn(self, message: str) -> None:
        self.problems.append(StepProblem(message, "warning"))

    def follow(self, step: Step) -> list[Column] | None:
        match step:
            case model.SelectStep():
                return self._picked(step.columns) if step.columns else self.shape.columns
            case model.DropStep():
                self._picked(step.columns)
                if self.shape.columns and not self.shape.without(step.columns):
                    self.error("No column would be left.")
                return self._after(dropping=step.columns)
            case model.RenameStep():
                renamed = [Column(name=each.to or each.column, type=self._type(each.column)) for each in step.renamings]
                return self._after(renamed, dropping=[each.column for each in step.renamings])
            case model.CastStep():
                return self._retyped({each.column: self._cast(each) for each in step.casts})
            case model.FilterStep():
                for condition in step.conditions:
                    self._condition(condition)
            case model.ComputeStep():
                type = self._expression(step.expression)
                if not step.replace:
                    return self._after([Column(name=step.name, type=type)])
                self._type(step.name)
                return self._retyped({step.name: type})
            case model.FillStep():
                return self._retyped({each.column: self._filled(each) for each in step.fills})
            case model.JoinStep():
                return self._join(step)
            case model.UnionStep():
                return self._union(step) if step.columns else self.shape.columns
            case model.AggregateStep():
                made = [Column(name=m.name, type=self._summary(m.function, m.column)) for m in step.measures]
                return self._picked(step.group_by) + made
            case model.WindowStep():
                self._picked(step.partition_by)
                self._order(step.order_by)
                return self._after(Column(name=c.name, type=self._summary(c.function, c.column)) for c in step.columns)
            case model.PivotStep():
                self._tested(step.column, step.type)
                type = self._summary(step.function, step.of)
                return self._picked(step.group_by) + [Column(name=value, type=type) for value in step.values]
            case model.SortStep():
                self._order(step.order_by)
            case model.DeduplicateStep():
                self._picked(step.keys)
                self._order(step.order_by if step.keys else ())
                if not step.keys:
                    self._without_maps(self.shape.columns or (), "compared. Choose the key columns")
            case model.LimitStep():
                pass
            case _:
                assert_never(step)
        return self.shape.columns

    def _type(self, name: str, other: str = "") -> str:
        """Returns the type of an incoming column, or of a column of the input that `other` names."""
        shape = self.other if other else self.shape
        if name and shape.columns is not None and not shape.has(name) and len(self.problems) < MAX_PROBLEMS:
            where = f"{other} has" if other else "There is"
            self.error(f"{where} no column called {name}.{suggestion(name, shape.names)}")
        elif name.lower() in shape.repeated:
            self.error(f"Several columns are called {name}.")
        return shape.type_of(name)

    def _picked(self, names: Iterable[str]) -> list[Column]:
        return [Column(name=name, type=self._type(name)) for name in names]

    def _order(self, keys: Sequence[model.OrderKey]) -> None:
        self._without_maps(self._picked(key.column for key in keys), "put in order")

    def _without_maps(self, columns: Iterable[Column], what: str) -> None:
        for column in columns:
            if family(column["type"]) == "map":
                self.error(f"{column['name']} is a map, and maps can't be {what}.")

    def _after(self, added: Iterable[Column] = (), dropping: Iterable[str] = ()) -> list[Column] | None:
        columns = [*self.shape.without(dropping), *added]
        return None if self.shape.columns is None else columns

    def _retyped(self, types: Mapping[str, str]) -> list[Column] | None:
        new = {name.lower(): Column(name=name, type=type) for name, type in types.items()}
        return self.shape.columns and [new.get(column["name"].lower(), column) for column in self.shape.columns]

    def _cast(self, cast: model.Casting) -> str:
        old = self._type(cast.column)
        with suppress(Mistake):
            new = text.type_name(cast.type)
            pair = family(old), family(new)
            if (pair[0] in _NESTED and new != "string") or pair in _NO_CAST or {old, *pair[1:]} == {"date", "number"}:
                self.error(f"{cast.column} is {old}, which can't be cast to {new}.")
            elif (pair[0], new) == ("number", "date") and not cast.format:
                self.error(f"{cast.column} is {old}. To read it as a date, give a format such as yyyyMMdd.")
            return new
        return old

    def _compared(self, column: str, value: model.ValueType) -> str:
        type = self._type(column)
        if family(type) not in (UNKNOWN, family(value)):
            self.error(f"{column} is {type}, but the value is {_VALUE_WORDS.get(value, 'a time')}.")
        elif value == "float" and type not in (UNKNOWN, NUMBER, "float"):
            self.error(f"{column} is {type}, but the value would be rounded to a float. Make its type Number.")
        elif (type, value) == ("float", "number"):
            self.warn(f"{column} is float, whose 0.1 is not the number 0.1. Make the value's type Float.")
        return type

    def _filled(self, fill: model.Filling) -> str:
        type = self._compared(fill.column, fill.type)
        if fill.type == "number":
            with suppress(Mistake):
                if rounds(type, text.literal(fill.type, fill.value)):
                    self.error(f"{fill.column} is {type}, and making room for {fill.value} would round its values.")
            keeps = type == "double" or (type in ("int", "bigint") and fill.value.lstrip("-").isdigit())
            return type if keeps and len(fill.value) < 10 else common_type(type, NUMBER)
        return common_type(type, "string" if fill.type == "text" else fill.type)

    def _condition(self, condition: model.RowCondition) -> None:
        if condition.operator == "expression":
            if (type := self._expression(condition.expression)) not in (UNKNOWN, "boolean"):
                self.error(f"A condition must be true or false, but this one is a {type}.")
        elif condition.operator in ("is_null", "not_null"):
            self._type(condition.column)
        else:
            self._tested(condition.column, "text" if condition.operator in _SEARCHES else condition.type)

    def _tested(self, column: str, value: model.ValueType) -> None:
        if self._compared(column, value).startswith("timestamp") and value == "date":
            self.error(f"{column} has times, so a Date is only its midnight. As a Timestamp, it is the whole day.")

    def _expression(self, typed: str) -> str:
        with suppress(Mistake):
            expression = text.expression(typed).replace(text.BROKEN_VARIABLE, "${")
            for message in islice(expressions.mistakes_in(expression, self.shape), MAX_PROBLEMS):
                self.error(message)
            for message in islice(expressions.doubts_about(expression), MAX_PROBLEMS):
                self.warn(message)
            return expressions.type_of(expression, self.shape)
        return UNKNOWN

    def _summary(self, function: str, column: str) -> str:
        type = UNKNOWN if function in ("count_rows", *model.RANKS) else self._type(column)
        if function in _NEED_NUMBERS and family(type) not in (UNKNOWN, "number") and not type.startswith("interval"):
            self.error(f"{column} is {type}, but {function} needs numbers. Cast it first.")
        return summary_type(function, type)

    def _matched(self, left: str, right: str, other: str) -> str:
        ours, theirs = self._type(left), self._type(right, other)
        if UNKNOWN not in (family(ours), family(theirs)) and family(ours) != family(theirs):
            self.error(f"{left} is {ours}, but {right} of {other} is {theirs}. Cast one first.")
        return common_type(ours, theirs)

    def _join(self, step: model.JoinStep) -> list[Column] | None:
        pairs = [] if step.how == "cross" else [key for key in step.keys if key.left]
        keys = []
        for key in pairs:
            type = self._matched(key.left, key.right, step.input)
            sides = {"full": type, "right": self.other.type_of(key.right)}
            keys.append(Column(name=key.left, type=sides.get(step.how, self.shape.type_of(key.left))))
        taken: list[Column] = []
        if step.how not in ("semi", "anti") and step.columns:
            taken = [Column(name=p.to or p.column, type=self._type(p.column, step.input)) for p in step.columns]
        elif step.how not in ("semi", "anti") and step.input:
            if self.other.columns is None:
                return None
            taken = self.other.without(key.right for key in pairs)
        rest = self._after(taken, dropping=[key.left for key in pairs])
        return None if rest is None else keys + rest

    def _union(self, step: model.UnionStep) -> list[Column]:
        columns = []
        for each in step.columns:
            if each.found_in == "both":
                type = self._matched(each.name, each.name, step.input)
            else:
                type = self._type(each.name, step.input if each.found_in == "right" else "")
                if self.shape.has(each.name) and self.other.has(each.name):
                    self.warn(f"Both sides have {each.name}, but the values of only one are kept.")
            columns.append(Column(name=each.name, type=type))
        both = Shape([*(self.shape.columns or ()), *(self.other.columns or ())])
        if left_out := list(dict.fromkeys(c["name"] for c in both.without(each.name for each in step.columns))):
            self.warn(f"Left out: {', '.join(left_out[:10])}{'…' * (len(left_out) > 10)}.")
        return columns
