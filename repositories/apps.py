from django.apps import AppConfig


class RepositoriesConfig(AppConfig):
    name = "repositories"

    def ready(self) -> None:
        # Models can be imported only now.
        from catalog import signals
        from repositories import hosting

        signals.deleting.connect(hosting.remove_files)
