from django.apps import AppConfig
from django.db.models.signals import post_migrate


class WorkbookConfig(AppConfig):
    name = "workbook"

    def ready(self) -> None:
        # Models can be imported only now.
        from builds.signals import accepting, install_finished, job_finished, job_started, jobs_settled
        from catalog import dependents, signals
        from workbook import environment, outputs, running
        from workbook.branching import previews, protection
        from workbook.dependents import importers, merge_requests, output_folders

        dependents.register(importers, merge_requests, output_folders)
        signals.trashing.connect(protection.guard_trashing)
        signals.relocating.connect(protection.guard_relocating)
        signals.gathered.connect(outputs.follow_datasets)
        accepting.connect(protection.guard_build)
        job_started.connect(running.require_editor_still)
        job_started.connect(running.show_batch_job)
        job_finished.connect(previews.note_new_rows)
        jobs_settled.connect(running.show_what_goes_on)
        install_finished.connect(environment.settle_changes)
        post_migrate.connect(outputs.publish_after_upgrade, sender=self)
