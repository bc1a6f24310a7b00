"""The REST API has every app's routes."""

from accounts import api as accounts
from accounts.authentication import AUTHENTICATION
from builds import api as builds
from catalog.api import datasets, files, uploads
from connections import api as connections
from exchange import api as exchange
from flintbook.api_rules import new_api
from health import api as health
from lineage import api as lineage
from notifications import api as notifications
from ontology import api as ontology
from operations import api as operations
from repositories import api as repositories
from repositories import pin_routes
from workbook import api as workbook

MODULES = (
    accounts,
    notifications,
    health,
    files,
    uploads,
    datasets,
    builds,
    workbook,
    connections,
    exchange,
    lineage,
    ontology,
    operations,
    repositories,
    pin_routes,
)

api = new_api([module.router for module in MODULES], AUTHENTICATION)
