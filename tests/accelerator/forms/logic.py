from tests.accelerator.values import TYPES

FORMS = {
    name: [
        f"CASE WHEN {{boolean}} THEN {{{name}}} WHEN {{boolean}} THEN {{{name}}} END",
        f"if({{boolean}}, {{{name}}}, {{{name}}})",
        *(f"{function}({{{name}}}, {{{name}}})" for function in ("coalesce", "nullif", "least", "greatest")),
    ]
    for name in TYPES
}
FORMS["boolean"] += [
    *(f"{{{name}}} {sign} {{{name}}}" for name in TYPES for sign in ("=", "<=>", "<", "<=", ">", ">=", "!=")),
    *(f"{{{name}}} IS {word} NULL" for name in TYPES for word in ("", "NOT")),
    *(f"{{{name}}} IN ({{{name}}}, {{{name}}})" for name in ("int", "double", "string", "date")),
    *("{boolean} AND {boolean}", "{boolean} OR {boolean}", "NOT {boolean}", "{int} BETWEEN {int} AND {int}"),
    *("{double} > 0.0", "{double} = -0.0D", "{double} IN (0.0D, 0.1D, double('NaN'))", "{double} < double('NaN')"),
    "{int} IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -2147483648)",
    "{bigint} NOT IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, NULL)",
    "{string} IN ('', 'a', 'é', 'it''s', '😀x', 'a\\0b', '0', '1', '2', '3', '\\uffff')",
    "{money} IN (0, 0.01, 2.5, 3, 4, 5, 6, 7, 8, 9, 10)",
]
