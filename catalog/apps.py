from django.apps import AppConfig
from django.db.backends.signals import connection_created

from database.ordering import teach_sqlite
from database.searching import register_lookups
from live import changes


class CatalogConfig(AppConfig):
    name = "catalog"

    def ready(self) -> None:
        register_lookups()
        changes.install()
        connection_created.connect(teach_sqlite)
