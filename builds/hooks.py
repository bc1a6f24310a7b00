"""The packages above guard and follow the queue through these hooks. A guard raises `Refused`."""

from collections.abc import Collection, Sequence
from uuid import UUID

from builds.models import Build, Job
from builds.scheduling.models import Schedule, ScheduleRun
from builds.specs import Spec
from common.hooks import Guard, Notice

# This guard takes a build that is not stored yet, and the specs of its jobs.
guard_build: Guard[[Build, Sequence[Spec]], None] = Guard()
# A refusal fails the job.
guard_job_start: Guard[[Job], None] = Guard()

job_started: Notice[[Job]] = Notice()
# This notice takes the key of a step whose code has just opened a connection. The job may yet fail or be killed.
step_connected: Notice[[Job, str]] = Notice()
# This notice skips an attempt that is retried, a planned skip, and a job that is canceled or aborted while it waits.
job_finished: Notice[[Job]] = Notice()
# This notice takes the ids of the build's jobs that were queued or have ended, even those that never started.
jobs_settled: Notice[[Build, Collection[UUID]]] = Notice()
build_finished: Notice[[Build]] = Notice()
# This notice takes the datasets whose job specs have changed or gone, and the branch.
logic_changed: Notice[[list[UUID], str]] = Notice()
# A run also finishes without a build, if it was refused or everything was up to date.
schedule_run_finished: Notice[[ScheduleRun]] = Notice()
# This notice is sent both before and after a schedule's targets or its branch are set.
schedule_retargeted: Notice[[Schedule]] = Notice()
# This notice takes an environment's id and the error, which is empty if it was installed.
install_finished: Notice[[str, str]] = Notice()
# This guard takes a repository's id, a commit and the endings of the names to read. It returns contents by path.
read_shared_code: Guard[[UUID, str, tuple[str, ...]], dict[str, bytes]] = Guard()
