"""The compiler turns a node and its unsaved ancestors, back to saved or imported datasets, into a job spec."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, replace
from functools import cached_property
from uuid import UUID

from builds.specs import OWN, InputRef, Logic, Output, Part, Spec, digest
from common import dag
from runtime.protocol import Argument, Plan, Step, Write
from workbook.graph.connecting import Sightings
from workbook.graph.model import Graph, Node

SETTINGS_LABEL = "The workbook's environment or ANSI mode"
UNSAVED_SOURCE = "Only a dataset has new rows. Turn on “Save as dataset” for {}, or read all its rows."


class Compiler:
    """`outputs` holds the dataset of each saved node, by node id."""

    def __init__(
        self,
        graph: Graph,
        outputs: Mapping[str, UUID],
        source: UUID,
        revision: int,
        sightings: Callable[[], Sightings] = Sightings,
    ) -> None:
        self._load_sightings = sightings
        self.graph, self.outputs, self._source, self._revision = graph, outputs, source, revision
        self._spark_settings = {"spark.sql.ansi.enabled": str(graph.settings.ansi).lower()}
        self._global = {language: digest(graph.global_code(language)) for language in ("python", "r")}
        self._environment = graph.settings.environment
        # Only Python and R can use shared code, so it is no part of other nodes' logic.
        self._settings = digest(self._spark_settings, graph.settings.packages_id)
        self._settings_with_code = digest(self._spark_settings, self._environment)
        self._position = {node.id: position for position, node in enumerate(graph.in_run_order)}

    @cached_property
    def _own(self) -> dict[str, str]:
        return {node.id: digest(self._own_logic(node)) for node in self.graph.nodes.values()}

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        prints: dict[str, str] = {}
        for node in self.graph.in_run_order:
            if node.traits.is_output:
                prints[node.id] = prints[self.graph.maker(node).id]
                continue
            inlined = sorted(prints[parent] for parent in self.graph.parents[node.id] if not self._is_stored(parent))
            settings = self._settings_with_code if node.traits.is_function else self._settings
            prints[node.id] = digest(self._own[node.id], inlined, self._context(node), settings)
        return prints

    @cached_property
    def sightings(self) -> Sightings:
        return self._load_sightings()

    def has_connected(self, node: Node) -> bool:
        return bool(self.sightings.of(node.id, self.fingerprints[node.id]))

    def outside(self, computed: Iterable[Node]) -> tuple[str, ...]:
        """Returns those of the nodes that read outside data by their own code."""
        return tuple(node.id for node in computed if node.reads_outside or self.has_connected(node))

    def affected_since(self, earlier: "Compiler") -> set[str]:
        """Returns the nodes whose result may differ from an earlier graph's: those with other logic, and all below."""
        old, new, nodes = earlier.fingerprints, self.fingerprints, self.graph.nodes
        changed = {key for key in new if old.get(key) != new[key] or earlier.graph.nodes[key].saved != nodes[key].saved}
        return {key for key in changed | dag.reachable(self.graph.children, changed) if not nodes[key].traits.is_import}

    @cached_property
    def _settings_parts(self) -> dict[str, Part]:
        return {self.graph.settings.id: Part(label=SETTINGS_LABEL, hash=self._settings)}

    @cached_property
    def _shared_code_parts(self) -> dict[str, Part]:
        """Adding or removing a repository changes the environment. Moving to another commit is told apart."""
        settings = self.graph.settings
        rest = digest(self._spark_settings, settings.packages_id, *sorted(settings.shared_code))
        commit = Part(label="The commit of the shared code", hash=digest(settings.commits))
        return {settings.id: Part(label=SETTINGS_LABEL, hash=rest), "shared:code": commit}

    def ref(self, node: Node) -> InputRef:
        dataset = self.outputs.get(node.id) if node.saved else node.dataset
        return InputRef(key=node.id, name=node.name, dataset=dataset, branch=node.branch, own=node.saved)

    def reach(self, node_id: str) -> tuple[list[Node], tuple[InputRef, ...]]:
        """Returns the nodes that the node's job computes, in order, and the datasets that it reads."""
        target = self.graph.maker(self.graph.nodes[node_id])
        above = dag.reachable(self.graph.parents, [target.id], lambda key: not self._is_stored(key))
        nodes = [self.graph.nodes[key] for key in sorted(above, key=self._position.__getitem__)]
        computed = [*(node for node in nodes if not node.is_stored), target]
        refs, new = (
            (self.ref(node) for node in nodes if node.is_stored),
            {e.source for e in self.graph.new_edges(target)},
        )
        return computed, tuple(ref.model_copy(update={"new_rows": True}) if ref.key in new else ref for ref in refs)

    def logic(self, computed: list[Node]) -> Logic:
        *ancestors, target = computed
        parts = {OWN + what: Part(label=f"Its {what}", hash=digest(it)) for what, it in self._own_logic(target).items()}
        parts |= {
            node.id: Part(label=f"Its unsaved ancestor {node.name}", hash=self._own[node.id]) for node in ancestors
        }
        for language in self._global.keys() & {node.kind for node in computed if not node.template}:
            parts[f"global:{language}"] = Part(label="The global code", hash=self._global[language])
        parts |= self._settings_parts
        if self.graph.settings.shared_code and any(node.traits.is_function for node in computed):
            parts |= self._shared_code_parts
        return Logic(
            fingerprint=self.fingerprints[target.id],
            parts=parts,
            keeps_history=self.graph.keeps_history(target),
            reads_outside=bool(self.outside(computed)),
        )

    def spec(self, node_id: str, *, console: str | None = None) -> Spec:
        computed, inputs = self.reach(node_id)
        target, steps = computed[-1], tuple(map(self._step, computed))
        saved, names = self.graph.saved_by(target), tuple(each.key for each in self.graph.outputs_of(target))
        plan = Plan(steps, bool(saved), self._spark_settings, console, outputs=names, write=self.graph.write_of(target))
        return Spec(
            source=self._source,
            key=target.id,
            name=target.name,
            revision=self._revision,
            outputs=tuple(Output(key=it.producer_key, name=it.key, dataset=self.outputs.get(it.id)) for it in saved),
            plan=replace(plan, accelerate=self.graph.settings.accelerate, outside=self.outside(computed)),
            inputs=inputs,
            logic=self.logic(computed),
            environment=self._environment,
        )

    def _own_logic(self, node: Node) -> dict[str, object]:
        """Returns a node's own logic, in the pieces that a user is told have changed."""
        inputs = sorted((edge.alias, edge.type, self._origin(edge.source)) for edge in node.inputs)
        written = node.as_code()
        chosen = {
            "outputs": [(each.producer_key, each.key) for each in self.graph.outputs_of(node)],
            "write mode": self.graph.write_of(node) != Write() and astuple(self.graph.write_of(node)),
            "choice of new rows": sorted(edge.alias for edge in self.graph.new_edges(node)),
        }
        # What a node has not chosen is left out, so that stored fingerprints hold.
        always = {"code": (written.kind, written.code), "name": node.name, "inputs": inputs}
        return always | {what: it for what, it in chosen.items() if it}

    def _origin(self, node_id: str) -> object:
        node = self.graph.nodes[node_id]
        ref = self.ref(node)
        return (ref.dataset, ref.branch, node.id) if node.is_stored else node.id

    def _step(self, node: Node) -> Step:
        new = self.graph.new_edges(node)
        arguments = tuple(
            Argument(edge.alias, edge.source, edge.type, "new" if edge in new else "all") for edge in node.inputs
        )
        unsaved = (self.graph.nodes[edge.source].name for edge in new if not self._is_stored(edge.source))
        problem = next(map(UNSAVED_SOURCE.format, unsaved), "")
        language = node.traits.runs_as
        assert language, "An import or an output is never a step."
        if node.traits.has_steps:
            compiled = node.compiled()
            return Step(node.id, node.name, language, compiled.sql, arguments, problem=compiled.problem or problem)
        global_code = "" if node.template else self.graph.global_code(language)
        return Step(node.id, node.name, language, node.code, arguments, global_code, problem)

    def _context(self, node: Node) -> object:
        """A template brings its own global code, and does not see the workbook's."""
        return (node.template.id, node.template.version) if node.template else self._global.get(node.kind)

    def _is_stored(self, node_id: str) -> bool:
        return self.graph.nodes[node_id].is_stored
