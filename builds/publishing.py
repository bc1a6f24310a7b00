"""Publishing keeps the job specs of a source's branch equal to what the source says now."""

from collections.abc import Callable, Mapping
from uuid import UUID

from builds import hooks
from builds.models import JobSpec
from builds.specs import Spec, datasets_of


def publish(
    source: UUID, branch: str, fingerprints: Mapping[UUID, str], spec_of: Callable[[UUID], Spec], *, anew: bool = False
) -> None:
    """`fingerprints` lists every output. Only those that changed are compiled, since this runs on each keystroke.

    With `anew` all are compiled, for a change to their plans that is no part of their logic.
    """
    specs = JobSpec.objects.filter(source=source, branch=branch)
    published = dict(specs.values_list("output", "fingerprint"))
    gone = published.keys() - fingerprints.keys()
    changed = [output for output, fingerprint in fingerprints.items() if published.get(output) != fingerprint]
    # Each copy of a spec lists all its outputs, so they are written together.
    compiled = map(spec_of, fingerprints if anew else changed)
    written = {output: spec for spec in compiled for output in datasets_of(spec.outputs)}
    if gone or written:
        specs.filter(output__in=[*gone, *written]).delete()
        JobSpec.objects.bulk_create(
            JobSpec(branch=branch, output_id=output, **JobSpec.columns(spec)) for output, spec in written.items()
        )
    if gone or changed:
        hooks.logic_changed([*gone, *changed], branch)
