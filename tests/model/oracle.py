"""What a branch's code makes of the uploads, from scratch. It knows no job spec, fingerprint or provenance."""

from functools import cache

from catalog import datasets
from catalog.models import Dataset, Resource
from tests.support.stepping import call, defined, rows_of
from workbook import revisions
from workbook.models import Branch


class NoAnswer(Exception):
    """The code fails, or lacks an input."""


class Oracle:
    """It stands for one moment. `uploads` holds rows by dataset and branch, and `graphs` is a cache by revision.

    `stories` says what went into each version of a node that keeps history.
    """

    def __init__(self, uploads, graphs, stories):
        self.uploads, self.stories = uploads, stories
        self._heads = cache(lambda chain: datasets.heads(self.producers, chain))
        named = Branch.objects.exclude(name__startswith="scratch:").select_related("head", "workbook__resource")
        self.branches = {branch.pk: branch for branch in named.order_by("pk")}
        for branch in self.branches.values():
            if branch.head_id not in graphs:
                graphs[branch.head_id] = revisions.load(branch.head)
        self.graphs = {(b.workbook_id, b.name): graphs[b.head_id] for b in self.branches.values()}
        self.producers = {pk: made_by for pk, *made_by in Dataset.objects.values_list("pk", "producer", "producer_key")}
        self.outputs = {tuple(made_by): pk for pk, made_by in self.producers.items()}
        self.trashed = set(Resource.objects.exclude(trashed_at=None).values_list("pk", flat=True))

    def open_branches(self):
        return [branch for branch in self.branches.values() if branch.workbook_id not in self.trashed]

    def chain(self, branch):
        return (branch.name, *(self.chain(self.branches[branch.parent_id]) if branch.parent_id else ()))

    def dataset(self, dataset, chain):
        if dataset not in self.producers:
            raise NoAnswer
        book, key = self.producers[dataset]
        graph = self._maker(dataset, chain)
        return self.node(book, graph, key, chain) if graph and book not in self.trashed else self.given(dataset, chain)

    def node(self, book, graph, key, chain):
        node = graph.nodes[key]
        if node.kind == "import":
            is_pinned = node.branch not in (None, chain[0])
            return self.given(node.dataset, [node.branch]) if is_pinned else self.dataset(node.dataset, chain)
        maker = graph.maker(node)
        arguments = {edge.alias: self._input(book, graph, edge.source, chain) for edge in maker.inputs}
        if node.saved and _depends_on_its_batches(maker):
            return self._history(self.outputs.get((book, key)), maker, arguments, chain)
        try:
            result = call(maker.code, maker.name, arguments)
        except ArithmeticError:
            raise NoAnswer from None
        return result if node is maker else result[node.name]

    def given(self, dataset, chain):
        """An upload, or data that no code on these branches makes."""
        if dataset in self.uploads:
            found = next((self.uploads[dataset][name] for name in chain if name in self.uploads[dataset]), None)
        else:
            found = self.held(dataset, chain)
        if found is None or dataset not in self.producers:
            raise NoAnswer
        return found

    def held(self, dataset, chain):
        return dataset and rows_of(self._heads(tuple(chain)).get(dataset))

    def sources(self, dataset):
        """The datasets above it on master, whatever is in the trash."""
        if not (graph := self._maker(dataset, ["master"])):
            return set()
        book, key = self.producers[dataset]
        found, pending = set(), [key]
        while pending:
            for node in (graph.nodes[edge.source] for edge in graph.nodes[pending.pop()].inputs):
                if not node.is_stored:
                    pending.append(node.id)
                elif node.branch in (None, "master"):
                    found.add(self.outputs.get((book, node.id)) if node.saved else node.dataset)
        return found.union(*map(self.sources, found))

    def _history(self, dataset, maker, arguments, chain):
        """What the dataset holds, if this code has taken these inputs last. The witness has checked each batch."""
        head = self._heads(chain).get(dataset)
        story = head and self.stories.get((head.job_id, dataset))
        if not story or story.code != maker.code or story.write != maker.write:
            raise NoAnswer
        if any(sorted(story.taken[alias]) != sorted(rows) for alias, rows in arguments.items()):
            raise NoAnswer
        return rows_of(head)

    def _input(self, book, graph, key, chain):
        if graph.nodes[key].saved:
            return self.dataset(self.outputs.get((book, key)), chain)
        return self.node(book, graph, key, chain)

    def _maker(self, dataset, chain):
        book, key = self.producers.get(dataset, (None, None))
        graphs = (self.graphs[book, name] for name in chain if (book, name) in self.graphs)
        return next((graph for graph in graphs if key in graph.nodes and graph.nodes[key].saved), None)


def _depends_on_its_batches(node):
    """A node that appends what it makes of each new row by itself must still equal a full rebuild."""
    kinds, are_new = defined(node.code, node.name).__annotations__, [edge.rows == "new" for edge in node.inputs]
    if node.write.mode == "append" and all(are_new) and all(kinds.get(alias) is list for alias in node.aliases):
        return False
    return node.write.mode != "replace" or any(are_new)
