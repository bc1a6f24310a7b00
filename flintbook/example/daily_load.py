"""The example's daily load takes only new reports, sets the incomplete ones aside, and keeps each flight's latest."""

from uuid import UUID

from django.contrib.auth.models import User

from flintbook.example import tables
from runtime.protocol import Write
from workbook.graph.layout import COLUMN
from workbook.graph.model import Edge, Graph, Node
from workbook.testing.model import NodeTest, Rows

FIRST_DAY = """
    SELECT make_date(year, month, day) AS date, carrier || flight AS flight, dep_delay::BIGINT AS delay,
           make_date(year, month, day) AS reported
    FROM read_parquet(?) WHERE month = 1 AND day = 1 ORDER BY sched_dep_time, carrier || flight
"""
HOW_TO_GO_ON = "Append a day to this dataset and run the workbook again. Its nodes then take only the new rows."

CHECK_REPORTS = """\
def check_reports(departure_reports):
    has_delay = departure_reports.delay.isNotNull()
    return {
        "good_reports": departure_reports.where(has_delay),
        "rejected_reports": departure_reports.where(~has_delay),
    }
"""

REJECTS_NO_DELAY = NodeTest(
    id="no_delay",
    name="rejects a report with no delay",
    inputs={"departure_reports": Rows(columns=("flight", "delay"), rows=(("AA1", "0"), ("UA2", None)))},
    expected={
        "good_reports": Rows(columns=("flight",), rows=(("AA1",),)),
        "rejected_reports": Rows(columns=("flight",), rows=(("UA2",),)),
    },
)

LATEST_DEPARTURES = """\
-- A batch may have each key only once, and a rebuild takes all days as one batch.
SELECT date, flight, max_by(delay, reported) AS delay, max(reported) AS reported
FROM good_reports
GROUP BY date, flight
"""


def daily_load_graph(admin: User, folder: UUID, flights: UUID) -> Graph:
    first_day = tables.select(FIRST_DAY, flights)
    reports = tables.store(admin, "departure_reports", folder, first_day, "The departures of 1 January 2013.")

    def node(name: str, kind: str, column: int, **more: object) -> Node:
        return Node.model_validate({"id": name, "name": name, "kind": kind, "x": column * COLUMN, "y": 0} | more)

    def new_rows_of(parent: str) -> list[Edge]:
        return [Edge(source=parent, alias=parent, rows="new")]

    output = {"inputs": [Edge(source="check_reports", alias="check_reports")], "saved": True}
    appended = {"inputs": new_rows_of("departure_reports"), "write": Write("append")}
    merged = {"inputs": new_rows_of("good_reports"), "write": Write("merge", ("date", "flight")), "saved": True}
    return Graph(
        [
            node("departure_reports", "import", 0, dataset=reports, description=HOW_TO_GO_ON),
            node("check_reports", "python", 1, code=CHECK_REPORTS, tests=[REJECTS_NO_DELAY], **appended),
            node("good_reports", "output", 1, **output),
            node("rejected_reports", "output", 1, **output),
            node("latest_departures", "sql", 2, code=LATEST_DEPARTURES, **merged),
        ]
    )
