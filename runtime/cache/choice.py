"""A job chooses here which steps it reuses, and which it runs.

Two computations of one step may differ, so each gets a token. An entry names the tokens that went into it, its own
included, and a job never mixes two computations of one step.
"""

from collections.abc import Mapping, Sequence

from runtime.protocol import Step

# Tokens are listed by step key.
Tokens = Mapping[str, str]


def choose(steps: Sequence[Step], entries: Mapping[str, Tokens]) -> tuple[list[Step], list[Step]]:
    """Returns the steps to reuse and those to run, each in the plan's order. The rest are not needed."""
    usable = set(entries) - {steps[-1].key}
    while True:
        needed = {steps[-1].key}
        for step in reversed(steps):
            if step.key in needed and step.key not in usable:
                needed.update(argument.source for argument in step.arguments)
        reused = [step for step in steps if step.key in needed and step.key in usable]
        run = [step for step in steps if step.key in needed and step.key not in usable]
        current = {key: tokens[key] for key, tokens in entries.items()} | {step.key: "new" for step in run}
        outdated = {
            step.key
            for step in reused
            if any(current.setdefault(key, token) != token for key, token in entries[step.key].items())
        }
        if not outdated:
            return reused, run
        usable -= outdated
