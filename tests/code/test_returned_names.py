import pytest

from workbook.code import CannotRewrite, returned

PYTHON, R = "def f(x):\n    {}\n".format, "f <- function(x) {{\n  {}\n}}\n".format


@pytest.mark.parametrize(
    ("language", "code", "names"),
    [
        ("python", PYTHON("return {'b': x, 'a': x.limit(1)}"), ["b", "a"]),
        ("python", PYTHON("return dict(a=x, b=x)"), ["a", "b"]),
        ("python", PYTHON("out = {'a': x}\n    return out"), ["a"]),
        ("python", PYTHON("if x: return {'a': x}\n    return {'a': x, 'b': x}"), ["a", "b"]),
        ("python", PYTHON("def g(): return 1\n    return {'a': x}"), ["a"]),
        ("python", PYTHON("out = {'a': x}\n    out['b'] = x\n    return out"), None),
        ("python", PYTHON("return {'a': x, **x}"), None),
        ("python", PYTHON("return {k: x for k in 'ab'}"), None),
        ("python", PYTHON("return {'threshold': 3}"), None),
        ("python", PYTHON("return {'a': x"), None),
        ("r", R("y <- list(z = x)\n  list(b = y$z, `a` = x[x$n == 1, ], 'c' = x)"), ["b", "a", "c"]),
        ("r", R("if (x) return(list(a = x))\n  return(list(a = x, b = x))"), ["a", "b"]),
        ("r", "f <- function(x) list(a = x)", ["a"]),
        ("r", R("if (x) x else\n  list(a = x)"), None),
        ("r", R("list(a = x)$a"), None),
        ("r", R("list(a = x, x)"), None),
        ("r", R("list(threshold = 3)"), None),
        ("r", R("return("), None),
        ("r", R(""), None),
    ],
)
def test_names_are_found_only_where_the_code_spells_them_out(language, code, names):
    assert returned.names(language, code, "f") == names


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        ("python", "a = x['a'] # é\n    return {'é': x, 'a': a}", "a = x['a'] # é\n    return {'é': x, 'next': a}"),
        ("python", "return dict(a=T.previous_output(name='a'))", "return dict(next=T.previous_output(name='next'))"),
        ("r", "list(a = previous.output('a'), b = x$a)", "list(`next` = previous.output('next'), b = x$a)"),
    ],
)
def test_a_rename_changes_the_key_and_nothing_else(language, before, after):
    form = PYTHON if language == "python" else R
    assert returned.rename(language, form(before), "f", "a", "next") == form(after)


@pytest.mark.parametrize(
    "body",
    [
        "return {'a': x, 'z': x}",
        "return {'a': Transforms.previous_output(x.name)}",
        "return {'\\x61': x}",
        "return dict(zip('ab', x))",
    ],
)
def test_a_rename_that_could_change_the_meaning_is_not_made(body):
    with pytest.raises(CannotRewrite):
        returned.rename("python", PYTHON(body), "f", "a", "z")
