"""Rendering checks a template, and makes a node's code from one of its steps and the values."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from common.errors import Refused
from workbook import code
from workbook.code import r
from workbook.code.text import Edit, apply
from workbook.templating import literals, placeholders
from workbook.templating.definition import Setting, TemplateContent, TemplateParameter, TemplateStep

# Nothing in such an option can open a string or a comment around another parameter's value.
UNQUOTED_OPTION = re.compile(r"[\w.]+( [\w.]+)*|[<>=!]{1,3}")
# These characters could fuse with a value into another token, as the r of r'…' or the dot of 5.real would.
_STICKY = re.compile(r"""[\w'"`{}$]""")


def check(content: TemplateContent) -> None:
    names = [item.name for items in (content.parameters, content.steps) for item in items]
    names += [output.name for step in content.steps for output in step.outputs]
    for name in names:
        if problem := code.check_name(name):
            raise Refused(problem)
        if names.count(name) > 1:
            raise Refused(f"Two parameters or nodes of the template are named {name}.")
    tables = {parameter.name for parameter in content.parameters if parameter.type == "dataset"}
    for step in content.steps:
        _check_step(step, content.parameters, tables)
        tables.update(step.tables)
    for parameter in content.parameters:
        if parameter.source not in (None, *tables):
            raise Refused(f"{parameter.title} takes its columns from {parameter.source}, which the template lacks.")
        if parameter.type in ("select", "multiselect"):
            _check_options(parameter)


def used_by(step: TemplateStep, parameters: Sequence[TemplateParameter]) -> tuple[TemplateParameter, ...]:
    names = {match[1] for match in placeholders.find(step, _with_values(parameters))}
    names |= {slot.source for slot in step.inputs}
    return tuple(parameter for parameter in parameters if parameter.name in names)


def render(
    step: TemplateStep,
    parameters: Sequence[TemplateParameter],
    values: Mapping[str, Setting],
    name: str,
    connected: Collection[str],
) -> str:
    """While an input or a value is missing, the code does nothing but fail, and say which."""
    by_name = _with_values(parameters)
    text = with_name(step, name)
    # SQL can't write an empty list.
    unset = (None, ()) if step.language == "sql" else (None,)
    written = {
        key: literals.write(parameter, values[key], step.language)
        for key, parameter in by_name.items()
        if values.get(key) not in unset
    }
    titles = {parameter.name: parameter.title for parameter in parameters}
    missing = [slot.source for slot in step.inputs if slot.alias not in connected]
    missing += [key for key in by_name if key not in written]
    if missing:
        message = f"Fill in this template's form first: {', '.join(titles.get(key, key) for key in missing)}."
        return _failing(step, name, connected, literals.string(message, step.language))
    edits = []
    for match in placeholders.find(step.model_copy(update={"code": text}), by_name):
        start, end = match.span()
        before = " " if _STICKY.match(text[start - 1 : start]) else ""
        is_field = text.startswith(".", end) and by_name[match[1]].type != "number"
        after = " " if not is_field and (_STICKY.match(text, end) or text.startswith(".", end)) else ""
        edits.append(Edit(start, end, before + written[match[1]] + after))
    return _after_globals(step, apply(text, edits))


@lru_cache(maxsize=256)
def with_name(step: TemplateStep, name: str) -> str:
    """Returns the step's code with its function named after the node, by which a run finds it among its helpers."""
    try:
        if name != step.name:
            code.rename_self(step.language, _after_globals(step, step.code), step.name, name)
        return code.rename_self(step.language, step.code, step.name, name)
    except code.CannotRewrite as reason:
        raise Refused(f"A node made from {step.name} can't be named {name}. {reason}") from None


def _with_values(parameters: Sequence[TemplateParameter]) -> dict[str, TemplateParameter]:
    return {parameter.name: parameter for parameter in parameters if parameter.type != "dataset"}


def _after_globals(step: TemplateStep, text: str) -> str:
    return f"{step.global_code.rstrip()}\n\n\n{text}" if step.global_code.strip() else text


def _failing(step: TemplateStep, name: str, connected: Collection[str], message: str) -> str:
    aliases = [slot.alias for slot in step.inputs if slot.alias in connected]
    if step.language == "python":
        return f"def {name}({', '.join(aliases)}):\n    raise ValueError({message})\n"
    if step.language == "r":
        return r.command_to_node(f"stop({message})", name, aliases)
    return f"SELECT CAST(raise_error({message}) AS STRING) AS unfilled\n"


def _check_step(step: TemplateStep, parameters: Sequence[TemplateParameter], tables: Collection[str]) -> None:
    for parameter in used_by(step, parameters):
        if parameter.default is not None:
            literals.write(parameter, parameter.default, step.language)
    aliases = [slot.alias for slot in step.inputs]
    for slot in step.inputs:
        if slot.source not in tables:
            raise Refused(f"{step.name} reads {slot.source}, which is no dataset parameter and no earlier node.")
        if aliases.count(slot.alias) > 1:
            raise Refused(f"Two inputs of {step.name} are named {slot.alias}.")
    if step.outputs and (step.saved or step.language == "sql"):
        raise Refused(f"{step.name} has outputs, so it must be a Python or R node that is not saved itself.")
    if len({output.key for output in step.outputs}) < len(step.outputs):
        raise Refused(f"{step.name} would return two outputs under one name.")
    for problem in filter(None, (code.check_name(output.key) for output in step.outputs)):
        raise Refused(problem)
    if step.language == "sql":
        if step.global_code.strip():
            raise Refused(f"{step.name} is SQL, which has no global code.")
        return
    if step.language == "python":
        placeholders.find(TemplateStep(name="global_code", language="python", code=step.global_code), ())
    if with_name(step, f"{step.name}_renamed") == step.code:
        raise Refused(f"The code of {step.name} must define a function named {step.name}.")
    for alias in set(aliases) - set(code.references(step.language, step.code, step.name) or aliases):
        raise Refused(f"{step.name}() has no parameter for its input {alias}.")


def _check_options(parameter: TemplateParameter) -> None:
    if not parameter.options:
        raise Refused(f"{parameter.title} needs at least one option.")
    for option in parameter.options if parameter.unquoted else ():
        if not UNQUOTED_OPTION.fullmatch(option):
            raise Refused(f"{parameter.title}: an option without quotes is words or a comparison, unlike {option!r}.")
