"""The sidecar, flintbook.yml, holds all that the export format drops."""

from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ValidationError

from common.validation import explain, place_of
from exchange import listed_tests
from exchange.pipeline_files import ExportError, read_text

FILE = "flintbook.yml"
MAX_DEPTH = 40


class Sidecar(BaseModel):
    format: Literal[1] = 1
    settings: dict[str, Any] = {}
    groups: list[dict[str, Any]] = []
    # Global code is stored here only if a pipeline file can't hold it exactly.
    global_code: dict[str, str] = {}
    # `nodes` holds the fields of each node and import, by rid. An edge's `source` is a rid too.
    nodes: dict[str, dict[str, Any]] = {}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Outside double quotes, YAML reads these characters as plain line breaks.
        style = '"' if any(letter in data for letter in "\x85\u2028\u2029") else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def serialize(self, node: yaml.Node) -> None:
        listed_tests.write_rows_on_one_line(node, self)
        super().serialize(node)


class _Loader(yaml.CSafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        listed_tests.keep_cells_as_written(node)
        return super().construct_document(node)


_Dumper.add_representer(str, _Dumper.represent_str)


def write(sidecar: Sidecar) -> str:
    return yaml.dump(sidecar.model_dump(mode="json"), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120)


def read(folder: Path) -> Sidecar | None:
    text = read_text(folder / FILE)
    try:
        _check_size(text)
        return Sidecar.model_validate(yaml.load(text, _Loader)) if text else None
    except ValidationError as error:
        problem = error.errors()[0]
        raise ExportError(f"{FILE}, at {place_of(problem) or 'its top'}: {explain([problem])}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise ExportError(f"{FILE} is not valid YAML: {error}") from None


def _check_size(text: str) -> None:
    """Aliases can make a small file into an enormous value, and depth overflows the loader's stack."""
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > MAX_DEPTH:
            raise ExportError(f"{FILE} may hold no YAML aliases, and nest at most {MAX_DEPTH} deep.")
