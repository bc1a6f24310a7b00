"""The packages that code imports are read from its tokens, so that they are found in broken code too."""

import re

from workbook.code import python_syntax, r
from workbook.code.text import scan

PYTHON_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))", re.M)
R_LOADERS = ("library", "require", "requireNamespace", "loadNamespace")


def python_imports(code: str) -> set[str]:
    bare = python_syntax.GRAMMAR.sub(lambda token: "" if token["comment"] or token["string"] else token[0], code)
    listed = (entry.strip() for source, names in PYTHON_IMPORT.findall(bare) for entry in (source or names).split(","))
    return {re.split(r"[.\s]", entry)[0] for entry in listed if entry}


def r_imports(code: str) -> set[str]:
    tokens = [token for token in scan(r.GRAMMAR, code) if token.kind != "comment"]
    found = set()
    for index, token in enumerate(tokens):
        following = [each.text for each in tokens[index + 1 : index + 5]]
        if token.kind == "name" and following[:1] in (["::"], [":::"]):
            found.add(token.text)
        elif token.text in R_LOADERS and following[:1] == ["("] and following[2:3] in ([")"], [","]):
            # Only `library` and `require` take a bare name. Elsewhere it is a variable that holds the package's name.
            takes_names = token.text in R_LOADERS[:2] and following[3:] != ["character.only"]
            if takes_names or tokens[index + 2].kind == "string":
                found.add(following[1].strip("'\"`"))
    return found
