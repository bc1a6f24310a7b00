import gc

from django.apps import AppConfig

# Planning 10,000 datasets holds some 400,000 objects. At Python's default of 700, the cycle collector walks them all
# again and again as they are made, which took a third of the time.
ALLOCATIONS_PER_COLLECTION = 20_000


class BuildsConfig(AppConfig):
    name = "builds"

    def ready(self) -> None:
        # Models can be imported only now.
        from builds import periodic
        from builds.dependents import producers_and_outputs, schedules
        from builds.jobs import removal
        from builds.scheduling import firing, managing, runs, watching
        from builds.signals import build_finished, logic_changed
        from catalog import dependents, signals
        from catalog.datasets import head_moved

        gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
        dependents.register(producers_and_outputs, schedules)
        signals.trashing.connect(removal.cancel_jobs)
        signals.deleting.connect(removal.remove_results)
        signals.deleting.connect(managing.forget_target)
        signals.deleting.connect(watching.dataset_deleted)
        head_moved.connect(watching.data_changed)
        logic_changed.connect(watching.logic_changed)
        build_finished.connect(runs.build_finished)
        periodic.register(firing.NAME, firing.fire_due)
