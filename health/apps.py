from importlib import import_module

from django.apps import AppConfig


class HealthConfig(AppConfig):
    name = "health"

    def ready(self) -> None:
        # Models can be imported only now.
        from catalog import dependents
        from health.dependents import checks

        import_module("health.receivers")
        dependents.register(checks)
