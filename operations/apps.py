from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "operations"

    def ready(self) -> None:
        # Models can be imported only now.
        from builds import periodic
        from operations.collecting import Hourly

        periodic.register("retention", Hourly())
