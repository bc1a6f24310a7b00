"""This message says what Sail can't do. It needs none of Sail's packages."""

from runtime.nodes.sources import NodeError

REMEDY = "the default environment, which runs Apache Spark"


def lacking(what: str) -> NodeError:
    return NodeError(f"The fast environment runs Sail, which lacks this: {what}. Choose {REMEDY}.")
