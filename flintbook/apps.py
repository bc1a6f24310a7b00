import gc

from django.apps import AppConfig

# Planning 10,000 datasets holds some 400,000 objects. At Python's default of 700, the cycle collector walks them all
# again and again as they are made, which took a third of the time.
ALLOCATIONS_PER_COLLECTION = 20_000


class FlintbookConfig(AppConfig):
    name = "flintbook"

    def ready(self) -> None:
        # Models can be imported only now.
        from flintbook import wiring

        gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
        wiring.connect_all()
