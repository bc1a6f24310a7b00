"""Every call from a package to one above it is connected here, once, when Django starts."""

from importlib import import_module

from django.apps import apps
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_delete

from builds import background_tasks
from builds import hooks as builds
from builds.dependents import producers_and_outputs, schedules
from builds.jobs import executors
from builds.jobs import removal as job_removal
from builds.jobs.executors import Executor
from builds.scheduling import firing, managing, runs, watching
from builds.scheduling.models import Schedule
from catalog import dependents
from catalog import hooks as catalog
from catalog.compaction import Compactor
from catalog.models import Dataset
from connections import jobs as connection_jobs
from connections import specs as connection_specs
from connections.dependents import exports
from connections.models import Connection
from database.ordering import teach_sqlite
from database.searching import register_lookups
from health import digests, evaluation
from health import listeners as health
from health.dependents import checks
from live import changes
from notifications import delivery, inbox
from ontology import removal as type_removal
from ontology import sources, writeback
from ontology.dependents import actions, types
from ontology.models import LINK_TYPE, OBJECT_TYPE
from operations.collecting import Hourly
from repositories import hosting, pinning
from workbook import environment, outputs, running, sightings
from workbook.branching import previews, protection
from workbook.dependents import importers, merge_requests, output_folders, users_of_shared_code


def connect_all() -> None:
    _connect_django()
    _connect_guards()
    _connect_notices()
    _register_background_tasks()
    dependents.register(
        producers_and_outputs, schedules, checks, types, actions, importers, merge_requests, output_folders
    )
    dependents.register(users_of_shared_code, exports)
    executors.register(OBJECT_TYPE, Executor(writeback.produce))
    executors.register(LINK_TYPE, Executor(writeback.produce))
    executors.register(Connection.KIND, Executor(connection_jobs.run, reaches_outside=True))


def _connect_guards() -> None:
    catalog.guard_trashing.connect(protection.guard_trashing)
    catalog.guard_relocating.connect(protection.guard_relocating)
    catalog.find_blocking_checks.connect(evaluation.find_blocking_checks)
    builds.guard_build.connect(protection.guard_build)
    builds.guard_job_start.connect(running.require_editor_still)
    builds.read_shared_code.connect(pinning.read_files)


def _connect_notices() -> None:
    catalog.trashing.connect(job_removal.cancel_jobs, connection_jobs.cancel)
    catalog.renamed.connect(connection_specs.follow_name)
    catalog.deleting.connect(
        job_removal.remove_results,
        managing.forget_target,
        watching.dataset_deleted,
        type_removal.remove_link_types,
        type_removal.keep_edits_closed,
        hosting.remove_files,
    )
    catalog.datasets_gathered.connect(outputs.follow_datasets)
    catalog.head_moved.connect(watching.data_changed, health.data_changed)
    builds.job_started.connect(health.job_changed, running.show_batch_job)
    builds.job_finished.connect(health.job_changed, previews.note_new_rows, sightings.note_quiet_run)
    builds.step_connected.connect(sightings.note_connection)
    builds.jobs_settled.connect(running.show_what_goes_on)
    builds.build_finished.connect(runs.build_finished, health.build_finished)
    builds.logic_changed.connect(watching.logic_changed)
    builds.schedule_run_finished.connect(health.schedule_ran)
    builds.schedule_retargeted.connect(health.schedule_changed)
    builds.install_finished.connect(environment.settle_changes)


def _register_background_tasks() -> None:
    background_tasks.register(firing.NAME, firing.fire_due)
    background_tasks.register("content checks", evaluation.evaluate_content)
    background_tasks.register("status and time checks", evaluation.evaluate_activity)
    background_tasks.register("digests", digests.send_due)
    background_tasks.register("email", delivery.send_emails)
    background_tasks.register("webhooks", delivery.call_webhooks)
    background_tasks.register("old notifications", inbox.forget_old)
    background_tasks.register("object sources", sources.follow_all)
    background_tasks.register("retention", Hourly())
    background_tasks.register("compaction", Compactor())


def _connect_django() -> None:
    """Django's own signals tell of what Django does itself, such as a cascade or a change in the admin."""
    register_lookups()
    changes.install()
    connection_created.connect(teach_sqlite)
    import_module("accounts.receivers")
    pre_delete.connect(health.dataset_deleted, Dataset)
    pre_delete.connect(health.schedule_deleted, Schedule)
    post_migrate.connect(outputs.publish_after_upgrade, apps.get_app_config("workbook"))
