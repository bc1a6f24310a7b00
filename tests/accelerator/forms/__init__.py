"""A form is an expression in Spark's SQL with a hole for each operand, such as `{int} + {int}`.

Each file has FORMS, which lists them by the type of their result. The types are those of `values.TYPES`. A form of
"decimal" gives a decimal of any other size.
"""

from tests.accelerator.forms import dates, logic, numbers, text

AREAS = {"logic": logic.FORMS, "numbers": numbers.FORMS, "text": text.FORMS, "dates": dates.FORMS}
