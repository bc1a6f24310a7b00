"""Scopes decide which variable each name in Python code stands for."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None" = None
    bound: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)

    def owner_of(self, name: str) -> "Scope":
        scope, is_global = self, False
        while scope.parent:
            # The body of a class is invisible from the scopes inside it.
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                is_global = is_global or name in scope.globals
                if not is_global and name in scope.bound and name not in scope.nonlocals:
                    return scope
            scope = scope.parent
        return scope


@dataclass(frozen=True)
class Use:
    name: str
    node: ast.AST
    scope: Scope
    binds: bool

    @property
    def owner(self) -> ast.AST:
        """The owner is the function, class or comprehension of the variable, or the module if it is global."""
        return self.scope.owner_of(self.name).node


def uses(tree: ast.Module) -> list[Use]:
    """Lists every mention of a variable, with values before what they are assigned to."""
    found = []
    # The walk avoids recursion, because a long chain of method calls is a very deep tree.
    pending: list[tuple[ast.AST, Scope]] = [(tree, Scope(tree))]
    while pending:
        node, scope = pending.pop()
        for name, binds in _mentions(node):
            found.append(Use(name, node, scope, binds))
            if binds:
                scope.bound.add(name)
            elif isinstance(node, ast.Global):
                scope.globals.add(name)
            elif isinstance(node, ast.Nonlocal):
                scope.nonlocals.add(name)
        pending += reversed(list(_children(node, scope)))
    return found


def _mentions(node: ast.AST) -> list[tuple[str, bool]]:
    match node:
        case ast.Name():
            return [(node.id, not isinstance(node.ctx, ast.Load))]
        case ast.AugAssign(target=ast.Name(id=name)):
            return [(name, False)]
        case ast.arg():
            return [(node.arg, True)]
        case ast.alias():
            return [(node.asname or node.name.partition(".")[0], True)]
        case ast.Global() | ast.Nonlocal():
            return [(name, False) for name in node.names]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [(node.name, True)]
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
            return [(node.name, True)]
        case ast.MatchMapping() if node.rest:
            return [(node.rest, True)]
    return []


def _children(node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    outside: list[ast.AST | None] = []
    inside: list[ast.AST] = []
    inner = scope
    if isinstance(node, _FUNCTIONS):
        listed = node.args
        arguments = [*listed.posonlyargs, *listed.args, *listed.kwonlyargs, listed.vararg, listed.kwarg]
        parameters = [argument for argument in arguments if argument]
        outside = [*listed.defaults, *listed.kw_defaults, *(parameter.annotation for parameter in parameters)]
        if isinstance(node, ast.Lambda):
            inside = [*parameters, node.body]
        else:
            outside += [*node.decorator_list, node.returns]
            inside = [*parameters, *node.body]
        inner = Scope(node, scope)
    elif isinstance(node, ast.ClassDef):
        outside, inside = [*node.decorator_list, *node.bases, *node.keywords], [*node.body]
        inner = Scope(node, scope)
    elif isinstance(node, _COMPREHENSIONS):
        first, *others = node.generators
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        outside, inside = [first.iter], [first.target, *first.ifs, *others, *results]
        inner = Scope(node, scope)
    elif isinstance(node, ast.NamedExpr):
        outside, inside = [node.value], [node.target]
        while isinstance(inner.node, _COMPREHENSIONS) and inner.parent:
            inner = inner.parent
    elif isinstance(node, ast.Assign):
        outside = [node.value, *node.targets]
    elif isinstance(node, ast.AnnAssign):
        outside = [node.value, node.annotation, node.target]
    elif isinstance(node, ast.For | ast.AsyncFor):
        outside = [node.iter, node.target, *node.body, *node.orelse]
    elif not isinstance(node, ast.arg | ast.Name):
        outside = list(ast.iter_child_nodes(node))
    yield from ((child, scope) for child in outside if child)
    yield from ((child, inner) for child in inside)
