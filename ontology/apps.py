from django.apps import AppConfig


class OntologyConfig(AppConfig):
    name = "ontology"

    def ready(self) -> None:
        # Models can be imported only now.
        from builds import periodic
        from builds.jobs import executors
        from catalog import dependents, signals
        from ontology import removal, sources, writeback
        from ontology.dependents import actions, types
        from ontology.models import LINK_TYPE, OBJECT_TYPE

        for kind in (OBJECT_TYPE, LINK_TYPE):
            executors.register(kind, writeback.write)
        dependents.register(types, actions)
        signals.deleting.connect(removal.remove_link_types)
        signals.deleting.connect(removal.keep_edits_closed)
        periodic.register("object sources", sources.follow_all)
