def _casts(target, sources, function="cast"):
    return [f"{function}({{{source}}} AS {target})" for source in sources.split()]


FORMS = {
    "tinyint": ["{tinyint} + {tinyint}", "pmod({tinyint}, {tinyint})", "~{tinyint}", *_casts("tinyint", "int float")],
    "smallint": ["{smallint} * {smallint}", "abs({smallint})", *_casts("smallint", "money string")],
    "int": [
        *("{int} + {int}", "{int} - {int}", "try_multiply({int}, {int})", "{int} % {int}", "pmod({int}, {int})"),
        *("-{int}", "round({int}, -1)", "{int} & {int}", "{int} | {int}"),
        *("shiftleft({int}, {int})", "shiftright({int}, {int})", "shiftrightunsigned({int}, {int})"),
        *_casts("int", "bigint double wide boolean string"),
        *_casts("int", "bigint float whole string", "try_cast"),
    ],
    "bigint": [
        *("{bigint} * {bigint}", "{bigint} div {bigint}", "try_mod({bigint}, {bigint})", "{wide} div {money}"),
        *("bround({bigint}, -1)", "floor({double})", "ceil({double})", "{bigint} ^ {bigint}"),
        *("shiftleft({bigint}, {int})", "shiftrightunsigned({bigint}, {int})"),
        *_casts("bigint", "int double whole string"),
    ],
    "float": [
        *("{float} + {float}", "{float} * {float}", "{float} % {float}", "round({float}, 2)"),
        *_casts("float", "bigint double wide string"),
    ],
    "double": [
        *("{double} - {double}", "{double} * {double}", "{double} / {double}", "try_divide({int}, {int})"),
        *("pmod({double}, {double})", "-{double}", "abs({double})", "sign({double})", "nanvl({double}, {double})"),
        *("round({double})", "round({double}, 2)", "round({double}, -1)", "bround({double}, 2)"),
        *("sqrt({double})", "pow({double}, 2)", "pow({double}, 0.5)", "degrees({double})", "radians({double})"),
        *("ln({double})", "log2({double})", "log10({double})", "log({double}, {double})", "exp({double})"),
        *_casts("double", "bigint float money whole wide boolean string"),
    ],
    "money": ["abs({money})", "pmod({money}, {money})", *_casts("decimal(10,2)", "int double wide string")],
    "whole": _casts("decimal(20,0)", "bigint float"),
    "wide": ["-{wide}", *_casts("decimal(38,18)", "money double string")],
    "decimal": [
        *("{money} + {money}", "{wide} - {whole}", "{money} * {money}", "{wide} * {money}", "{wide} * {wide}"),
        *("{money} / {money}", "{wide} / {wide}", "try_divide({whole}, {int})", "{wide} % {money}"),
        *("round({wide}, 2)", "round({money}, -1)", "bround({money}, 1)"),
        *("floor({money})", "ceil({wide})", "floor({money}, 1)", "ceil({double}, 1)"),
    ],
    "boolean": ["isnan({double})", *_casts("boolean", "double money string")],
    "string": _casts("string", "bigint float double money wide boolean"),
}
