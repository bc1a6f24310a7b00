from django.apps import AppConfig

from catalog.searching import register_lookups


class CatalogConfig(AppConfig):
    name = "catalog"

    def ready(self) -> None:
        register_lookups()
