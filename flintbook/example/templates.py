"""The example project has these templates of its own, listed by title."""

from workbook.templating.definition import TemplateContent, TemplateInput, TemplateParameter, TemplateStep

_FLIGHTS = TemplateParameter(name="flights", type="dataset", label="Flights")
_MINUTES = TemplateParameter(name="minutes", type="number", label="Late from (minutes)", default="15")
_AIRPORTS = ("EWR", "JFK", "LGA")
_ORIGINS = TemplateParameter(name="origins", type="multiselect", label="From", options=_AIRPORTS, default=_AIRPORTS)
_GROUP = TemplateParameter(name="group", type="column", label="Group by", source="flights", default="carrier")

_LATE = TemplateStep(
    name="late_flights",
    language="python",
    global_code="from pyspark.sql import functions as F\n",
    code="""\
def late_flights(flights):
    leaving = flights.where(F.col("origin").isin({{{origins}}}))
    return leaving.where(F.col("arr_delay") >= {{{minutes}}})
""",
    inputs=(TemplateInput(alias="flights", source="flights"),),
)
_SUMMARY = TemplateStep(
    name="lateness",
    language="sql",
    code="""\
SELECT {{{group}}}, count(*) AS flights, avg(arr_delay - {{{minutes}}}) AS minutes_over
FROM late_flights
GROUP BY {{{group}}}
ORDER BY flights DESC
""",
    inputs=(TemplateInput(alias="late_flights", source="late_flights"),),
)

TEMPLATES = {
    "Late flights": TemplateContent(
        description="The flights from New York that arrived late.",
        tags=("flights", "filter"),
        parameters=(_FLIGHTS, _ORIGINS, _MINUTES),
        steps=(_LATE,),
    ),
    "Delay summary": TemplateContent(
        description="Two nodes that share one threshold: the late flights, and how late they were by group.",
        tags=("flights", "aggregate"),
        parameters=(_FLIGHTS, _ORIGINS, _MINUTES, _GROUP),
        steps=(_LATE, _SUMMARY),
    ),
}
