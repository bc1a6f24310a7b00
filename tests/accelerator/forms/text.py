FORMS = {
    "boolean": [
        *(f"{function}({{string}}, {{string}})" for function in ("startswith", "endswith", "contains")),
        *(f"{{string}} LIKE '{pattern}'" for pattern in ("a%", "%b", "%,%", "a%c", "_", "%a%b%", "%_x", "a_b")),
        r"{string} LIKE r'\%_\\'",
        r"{string} LIKE r'/%%\' ESCAPE '/'",
        "{string} LIKE ANY ('_', '%a_b%')",
        "{string} LIKE ALL ('_%', '%a_b%')",
        "{string} NOT LIKE ANY ('_%', '%a_b%', NULL)",
        "{string} NOT LIKE ALL ('_', '%a_b%')",
    ],
    "int": [
        *("length({string})", "octet_length({string})", "instr({string}, {string})"),
        *("position({string} IN {string})", "locate({string}, {string}, {int})", "locate('b', {string}, {int})"),
    ],
    "string": [
        *("substring({string}, 2, 3)", "substring({string}, 0, 2)", "substring({string}, -3, 2)"),
        *("substring({string}, {int})", "substring({string}, {int}, {int})", "left({string}, {int})"),
        *("right({string}, 2)", "{string} || {string}", "concat({string}, '-', {string})"),
        *("concat_ws({string}, {string}, {string})", "concat_ws(', ', {string}, {string}, {string})"),
        *(f"{function}({{string}})" for function in ("trim", "ltrim", "rtrim", "reverse")),
        *("btrim({string}, {string})", "trim(LEADING 'a0 ' FROM {string})", "trim(TRAILING {string} FROM {string})"),
        *("lpad({string}, 5, '0')", "lpad({string}, {int}, {string})", "rpad({string}, {int}, {string})"),
        *("repeat({string}, {int})", "replace({string}, {string}, {string})", "replace({string}, ',')"),
        *("translate({string}, 'aba,😀', 'é😀x')", "translate({string}, {string}, 'xy')"),
    ],
}
