"""These entries turn text into bytes, code points and digests, and back."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import TEXT
from runtime.plans.trees import Tree

BYTES = frozenset({"binary"})


@entry("Cast", takes=TEXT, gives=BYTES, inline=True)
def _text_to_bytes(_: Tree, text: Term) -> str:
    return f"encode({text})"


@entry("Cast", takes=BYTES, gives=TEXT, inline=True)
def _bytes_to_text(_: Tree, value: Term) -> str:
    """DuckDB raises at bytes that are not UTF-8. That needs no mark, since Spark never fails here."""
    return f"decode({value})"


@entry("Length", "OctetLength", takes=BYTES, inline=True)
def _count_bytes(_: Tree, value: Term) -> str:
    return f"octet_length({value})"


@entry("Ascii", takes=TEXT, inline=True)
def _first_code_point(_: Tree, text: Term) -> str:
    return f"ascii({text})"


@entry("Chr", takes={"bigint"})
def _letter(_: Tree, code: Term) -> str:
    return f"CASE WHEN {code} < 0 THEN '' ELSE chr(CAST({code} & 255 AS INTEGER)) END"


@entry("Hex", takes=TEXT | BYTES | {"bigint"}, inline=True)
def _hex(_: Tree, value: Term) -> str:
    return f"hex({value})"


@entry("Md5", "Sha1", takes=BYTES, inline=True)
def _digest(node: Tree, value: Term) -> str:
    return f"{node.kind}({value})"


@entry("Sha2", takes=BYTES | {"int"}, inline=True)
def _sha256(node: Tree, value: Term, bits: Term) -> str:
    if bits.constant(node) not in (0, 256):
        raise unlisted("sha2 with a length other than 256")
    return f"sha256({value})"
