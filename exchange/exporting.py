"""A workbook is written in the export format here. The same workbook always gives the same bytes."""

import json
import uuid
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from catalog import resources
from exchange import linking, listed_tests, shared_code, sidecar
from exchange.format import METADATA_FILE
from exchange.models import ImportedOutput
from exchange.pipeline_code import fitted, language_and_code
from exchange.pipeline_files import DATASET_PREFIX, FILES, UNSAVED_PREFIX
from workbook.access import OpenBranch
from workbook.graph.model import Graph, Node
from workbook.testing.model import renamed


def export_files(opened: OpenBranch) -> dict[str, str]:
    """Returns the text of each file, by the file's name."""
    graph = opened.graph
    paths = resources.visible_paths(opened.user, [node.dataset for node in graph.nodes.values() if node.dataset])
    rid = graph.settings.rid or f"ri.vector.main.workbook.{opened.workbook.pk}"
    return files_of(graph, _rids(opened), paths, rid, **shared_code.exported(opened))


def files_of(
    graph: Graph, rids: Mapping[str, str], paths: Mapping[UUID, str], rid: str, **settings: Any
) -> dict[str, str]:
    nodes = sorted(graph.nodes.values(), key=_place_in_file)
    texts = {language: [fitted(graph.global_code(language)).removesuffix("\n")] for language in FILES}
    # A header reads an output by its maker's rid, since only the maker is in a pipeline file.
    sources = {node.id: rids[graph.maker(node).id] for node in nodes}
    for node in nodes:
        if node.traits.runs_as:
            language, code = language_and_code(node)
            texts[language].append(_header(node, sources) + code.removesuffix("\n"))
    unwritten = {"item", "id", "rid", "shared_code"} | ({"accelerate"} if graph.settings.accelerate else set())
    kept = sidecar.Sidecar(
        settings=graph.settings.model_dump(mode="json", exclude=unwritten) | settings,
        groups=[group.model_dump(exclude={"item"}) for group in graph.groups.values()],
        global_code={lang: code for lang in FILES if (code := graph.global_code(lang)) != fitted(code)},
        nodes={rids[node.id]: _dropped(node, graph, sources, paths) for node in nodes},
    )
    files = {FILES[language]: "".join(f"{part}\n\n" for part in parts) for language, parts in texts.items()}
    return files | {METADATA_FILE: _metadata(rid), sidecar.FILE: sidecar.write(kept)}


def _rids(opened: OpenBranch) -> dict[str, str]:
    """Returns each node's rid. A dataset has the same rid in the export that makes it and in those that read it."""
    graph = opened.graph
    datasets = opened.outputs() | {node.id: node.dataset for node in graph.nodes.values() if node.dataset}
    known = dict(ImportedOutput.objects.filter(dataset__in=datasets.values()).values_list("dataset", "rid"))
    rebound = linking.rebound(graph)
    rids: dict[str, str] = {}
    for node in graph.in_run_order:
        dataset = datasets.get(node.id) if node.is_stored else None
        prefix = DATASET_PREFIX if node.is_stored else UNSAVED_PREFIX
        # A rid says whether its node is saved. A maker's may say either, unless it names a dataset of an output.
        outputs = graph.outputs_of(node)
        theirs = [known.get(datasets[output.id]) for output in outputs if output.id in datasets]
        looks_saved = not (node.rid or "").startswith(UNSAVED_PREFIX)
        fits = node.rid not in theirs if outputs else looks_saved == node.saved
        candidates = [
            node.rid if (node.id not in rebound if node.traits.is_import else fits) else None,
            dataset and known.get(dataset, f"{prefix}{dataset}"),
            f"{prefix}{uuid.uuid5(opened.workbook.pk, node.id)}",
        ]
        rids[node.id] = next(str(rid) for rid in candidates if rid and rid not in rids.values())
    return rids


def _place_in_file(node: Node) -> tuple[str, str]:
    return node.sorts_as if node.sorts_as and node.name.startswith("unnamed") else node.name, node.name


def _header(node: Node, rids: Mapping[str, str]) -> str:
    inputs = [f'{edge.alias}=Input(rid="{rids[edge.source]}")' for edge in sorted(node.inputs, key=lambda e: e.alias)]
    arguments = ",\n    ".join([f'Output(rid="{rids[node.id]}")', *inputs])
    return f"@transform_pandas(\n    {arguments}\n)\n"


def _dropped(node: Node, graph: Graph, sources: Mapping[str, str], paths: Mapping[UUID, str]) -> dict[str, Any]:
    held = {"id", "rid", "saved", "dataset"} | (
        {"code"} if node.traits.has_steps or language_and_code(node) == (node.kind, node.code) else set()
    )
    if node.dataset:
        node = node.but(last_path=paths.get(node.dataset))
    fields = node.model_dump(mode="json", exclude=held, exclude_defaults=True)
    if node.traits.is_output:
        return {name: value for name, value in fields.items() if name not in ("inputs", "dataset_of")}
    for edge in fields.get("inputs", ()):
        parent = graph.nodes[edge["source"]]
        edge["source"] = sources[parent.id]
        if parent.traits.is_output and edge["alias"] != parent.name:
            edge["output"] = parent.name
    if "write" in fields:
        fields["write"] = {"mode": node.write.mode} | ({"key": list(node.write.key)} if node.write.key else {})
    if outputs := graph.outputs_of(node):
        fields["outputs"] = [output.name for output in outputs]
    if node.tests:
        fields["tests"] = listed_tests.listed(renamed(node.tests, "expected", {it.key: it.name for it in outputs}))
    return fields


def _metadata(rid: str) -> str:
    def derived(kind: str, purpose: str) -> str:
        return f"ri.{kind}.{uuid.uuid5(uuid.NAMESPACE_URL, f'{rid} {purpose}')}"

    values = {
        "rid": rid,
        "repositoryRid": derived("stemma.main.repository", "code"),
        "outputFolderRid": derived("compass.main.folder", "output"),
        "comparisonParentFolderRid": derived("compass.main.folder", "comparison"),
        "legacyVectorLanguage": None,
        "autoLayoutPaths": False,
        "useProjectScope": True,
        "tokenMode": "SCOPED_TOKEN",
    }
    return "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in values.items())
