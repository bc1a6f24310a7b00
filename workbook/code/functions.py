"""Of a node's functions, the editor always reads and rewrites the one that a run calls."""

from collections import Counter
from collections.abc import Collection

from runtime.nodes.node_function import Function, choose
from workbook.code import python, r
from workbook.code.signature import Definition


def definitions(language: str, code: str, name: str) -> list[Definition]:
    if language == "r":
        return r.definitions(code, name)
    return python.definitions(code) if language == "python" else []


def running(language: str, code: str, name: str, inputs: Collection[str] = ()) -> str:
    """Returns the name of the function that runs with these inputs, or the node's name if that can't be told."""
    functions = [each.function for each in definitions(language, code, name)]
    return choose(functions, name, inputs).name if functions else name


def intended(language: str, code: str, name: str, inputs: Collection[str], offered: Collection[str]) -> str:
    """Names the function that the edges are to follow, where each of the `offered` names can become an input.

    The inputs decide which function runs, and its parameters decide the inputs. So the choice is one that would run
    once it had its inputs. If several would, a helper gives way, but not at the cost of an input that works today.
    """
    defined = definitions(language, code, name)
    functions = list({each.function.name: each.function for each in defined}.values())
    if not functions:
        return name
    present = choose(functions, name, inputs)
    working = inputs if present.fits(inputs) else None
    mentions = Counter(word for each in defined for word in each.words - {each.function.name})

    def wired(function: Function) -> list[str]:
        return [parameter for parameter in function.parameters if parameter in offered]

    def merit(function: Function) -> tuple[bool, bool, bool, bool, int]:
        return (
            function.takes(working or ()),
            not mentions[function.name],
            function.fits(wired(function)),
            function is present and working is not None,
            len(wired(function)),
        )

    ranked = sorted(functions, key=merit, reverse=True)
    return next((each for each in ranked if choose(functions, name, wired(each)) is each), present).name
