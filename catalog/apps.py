from django.apps import AppConfig
from django.db.backends.signals import connection_created

from catalog.ordering import teach_sqlite
from catalog.searching import register_lookups


class CatalogConfig(AppConfig):
    name = "catalog"

    def ready(self) -> None:
        register_lookups()
        connection_created.connect(teach_sqlite)
