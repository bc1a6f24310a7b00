"""A SQL node is one query whose tables are its inputs."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from runtime import sql_tokens
from workbook.code.sql_syntax import DIALECT, parse, source_named, span, tables
from workbook.code.text import CannotRewrite, Edit, apply

# Spark reserves these words, or reads them specially after FROM, beyond the parser's keywords.
_RESERVED = """ANY AUTHORIZATION BOTH CALL CAST CHECK COLLATION CURRENT_USER EXECUTE FOREIGN GROUP IDENTIFIER LEADING
    MINUS ORDER PRIMARY SQL STREAM TO TRAILING USER"""
_KEYWORDS = {*_RESERVED.split(), *DIALECT.tokenizer_class.KEYWORDS, *DIALECT.parser_class.NO_PAREN_FUNCTION_PARSERS}


def quote(name: str) -> str:
    return f"`{name}`" if name.upper() in _KEYWORDS else name


def references(code: str, name: str) -> list[str] | None:
    query = parse(code)
    if query is None:
        return None
    spellings: dict[str, str] = {}
    for table in tables(query):
        spellings.setdefault(table.name.lower(), table.name)
    return list(spellings.values())


def starter(name: str, aliases: Sequence[str]) -> str:
    return f"SELECT *\nFROM {quote(aliases[0]) if aliases else 'range(10)'}\n"


def add_input(code: str, name: str, alias: str) -> str:
    return starter(name, [alias]) if code.strip() in ("", starter(name, []).strip()) else code


def remove_input(code: str, name: str, alias: str) -> str:
    return code


def rename_self(code: str, old: str, new: str) -> str:
    return code


def rename_input(code: str, name: str, old: str, new: str) -> str:
    query = parse(code)
    if query is None:
        raise CannotRewrite("The query can't be parsed.")
    renamed = [table for table in tables(query) if table.name.lower() == old.lower()]
    if not renamed:
        return code
    # The parser's nodes compare by content, and two mentions of one table may mean different things.
    identities = {id(table) for table in renamed}
    if new.lower() != old.lower() and new.lower() in _relation_names(query, identities):
        raise CannotRewrite(f"The query already uses the name {new}.")
    unaliased = {id(table) for table in renamed if not table.alias}
    identifiers = [table.this for table in renamed]
    for column in query.find_all(exp.Column):
        first = column.parts[0]
        if column.table and first.name.lower() == old.lower() and id(source_named(old, column)) in unaliased:
            identifiers.append(first)
    edits = {Edit(*span(found), f"`{new}`" if found.args.get("quoted") else quote(new)) for found in identifiers}
    result = apply(code, [*edits, *_hint_edits(code, query, old, new)])
    expected = [new if id(table) in identities else table.name for table in tables(query)]
    rewritten = parse(result)
    if rewritten is None or [table.name for table in tables(rewritten)] != expected:
        raise CannotRewrite(f"The query would mean something else with {new} in it.")
    return result


def _relation_names(query: exp.Expr, renamed: set[int]) -> Iterator[str]:
    """Yields the tables, aliases and qualifiers that a new table name could be confused with."""
    for node in query.walk():
        if isinstance(node, exp.Table) or (isinstance(node, exp.TableAlias) and id(node.parent) not in renamed):
            yield node.name.lower()
        elif isinstance(node, exp.Column) and node.table:
            qualifier = node.parts[0].name
            if id(source_named(qualifier, node)) not in renamed:
                yield qualifier.lower()


def _hint_edits(code: str, query: exp.Expr, old: str, new: str) -> Iterator[Edit]:
    """Renames the table in join hints, since Spark silently ignores a hint that has lost its table."""
    if any(alias.name.lower() == old.lower() for alias in query.find_all(exp.TableAlias)):
        return
    for hint in (token for token in sql_tokens.with_comments(code) if token.text.startswith("/*+")):
        for call in re.finditer(r"\b(?:BROADCAST|MAPJOIN|MERGE|SHUFFLE_)\w*\s*\(([^()]*)\)", hint.text, re.IGNORECASE):
            for token in sql_tokens.tokens(call[1]):
                if token.text.strip("`").lower() == old.lower():
                    offset = hint.start + call.start(1)
                    yield Edit(offset + token.start, offset + token.end, quote(new))


def mentioned_names(command: str) -> set[str]:
    names = references(command, "")
    if names is None:
        # Spark may still accept the command, and a table too many does it no harm.
        return {token.text.strip("`") for token in sql_tokens.tokens(command) if token.kind == "name"}
    return set(names)


def command_to_node(command: str, name: str, aliases: Sequence[str]) -> str:
    return command.strip() + "\n"
