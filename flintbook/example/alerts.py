"""The example's objects are alerts for the worst delays, and made-up passengers on those flights."""

import random
from collections.abc import Mapping
from uuid import UUID

import pyarrow as pa
from django.contrib.auth.models import User

from catalog.models import Resource
from flintbook.example import tables
from health import groups
from lineage import snapshots
from ontology import defining
from ontology.actions import managing
from ontology.actions.managing import ActionDraft
from ontology.defining import LinkJoin, NewLinkType, NewObjectType, ObjectProperty

ALERTS = """
    SELECT row_number() OVER (ORDER BY month, day, sched_dep_time, carrier, flight) AS alert_id,
           carrier || flight || ' ' || origin || ' to ' || dest AS flight,
           make_date(year, month, day) AS date, carrier, dep_delay::INT AS delay_minutes,
           CASE WHEN dep_delay >= 480 THEN 'High' WHEN dep_delay >= 360 THEN 'Medium' ELSE 'Low' END AS priority,
           'Open' AS status, NULL::VARCHAR AS assignee, NULL::VARCHAR AS comment
    FROM read_parquet(?) WHERE dep_delay >= 300 ORDER BY alert_id
"""
SEED, PASSENGERS, PASSENGERS_PER_ALERT = 2013, 1000, 3
GIVEN_NAMES = [
    "Ada",
    "Bo",
    "Chen",
    "Dara",
    "Eli",
    "Farah",
    "Gus",
    "Hana",
    "Ivo",
    "Jun",
    "Kofi",
    "Lena",
    "Mateo",
    "Noor",
]
FAMILY_NAMES = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Juniper", "Larch", "Maple", "Oak", "Rowan", "Willow"]
GENERATED = f"Generated at random with the seed {SEED}. These are not real people."


def add_alerts(admin: User, folders: Mapping[str, Resource], flights: UUID) -> None:
    alerts = tables.select(ALERTS, flights)
    passengers, pairs = _passengers(alerts.column("alert_id").to_pylist())
    data, home = folders["data"].pk, folders["ontology"].pk

    def define(name: str, dataset: UUID, table: pa.Table, editable: set[str]) -> UUID:
        key, title = table.column_names[:2]
        properties = [
            ObjectProperty(column=column, label=column.replace("_", " ").capitalize(), editable=column in editable)
            for column in table.column_names
        ]
        new = NewObjectType(name=name, folder_id=home, backing=dataset, key=key, title=title, properties=properties)
        return defining.define_object_type(admin, new).pk

    alert_rows = tables.store(admin, "flight_alerts", data, alerts, "The flights that left five hours late or more.")
    alert = define("Flight Alert", alert_rows, alerts, {"flight", "priority", "status", "assignee", "comment"})
    passenger_rows = tables.store(admin, "generated_passengers", data, passengers, GENERATED)
    passenger = define("Passenger", passenger_rows, passengers, {"name", "tier", "contacted"})
    pair_rows = tables.store(admin, "passenger_flight_alerts", data, pairs, GENERATED)
    join = LinkJoin(dataset=pair_rows, from_column="passenger_id", to_column="alert_id")
    link = NewLinkType(name="passenger_flight_alerts", folder_id=home, from_type=passenger, to_type=alert, join=join)
    defining.define_link_type(admin, link)
    managing.create_action(admin, alert, _assign_alert(alert))

    documentation = folders["documentation"].pk
    groups.create_group(admin, "Flight Alerts checks", documentation, description="The alerts and their writeback.")
    groups.create_group(admin, "Passengers checks", documentation, description="The passengers and their links.")
    nodes = dict.fromkeys(map(str, (alert, passenger, pair_rows)))
    snapshots.create_graph(
        admin, "Flight Alerts pipeline", documentation, snapshots.GraphSnapshot(nodes=nodes, fallbacks=[])
    )


def _passengers(alerts: list[int]) -> tuple[pa.Table, pa.Table]:
    chance = random.Random(SEED)
    ids = [f"P{number:04}" for number in range(1, PASSENGERS + 1)]
    passengers = {
        "passenger_id": ids,
        "name": [f"{chance.choice(GIVEN_NAMES)} {chance.choice(FAMILY_NAMES)}" for _ in ids],
        "tier": chance.choices(["None", "Silver", "Gold"], [6, 3, 1], k=PASSENGERS),
        "contacted": [False] * PASSENGERS,
        "source": ["generated, not a real person"] * PASSENGERS,
    }
    pairs = [
        {"passenger_id": passenger, "alert_id": alert}
        for alert in alerts
        for passenger in chance.sample(ids, PASSENGERS_PER_ALERT)
    ]
    return pa.table(passengers), pa.Table.from_pylist(pairs)


def _assign_alert(alert: UUID) -> ActionDraft:
    values = {
        "assignee": {"source": "parameter", "parameter": "Assignee"},
        "comment": {"source": "parameter", "parameter": "Comment"},
        "status": {"source": "static", "value": "Assigned"},
    }
    is_open = {
        "test": "ne",
        "left": {"source": "parameter", "parameter": "Alerts", "property": "status"},
        "right": {"source": "static", "value": "Closed"},
    }
    form = {
        "name": "Assign alert",
        "description": "Hands alerts to someone, and marks them as assigned.",
        "parameters": [
            {"name": "Alerts", "type": "objects", "object_type": alert},
            {"name": "Assignee"},
            {"name": "Comment", "required": False},
        ],
        "rules": [{"kind": "modify", "parameter": "Alerts", "values": values}],
        "criteria": [{"condition": is_open, "message": "A closed alert can't be assigned."}],
    }
    return ActionDraft.model_validate({"form": form})
