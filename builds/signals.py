"""How the layers above follow the queue. Each is sent inside the database transaction that makes the change."""

from django.dispatch import Signal

# With `specs`, `branch`, `fallbacks` and `interactive`. The source of a spec vetoes by raising `Refused`.
accepting = Signal()
# With `job`. A receiver vetoes by raising `Refused`, which fails the job.
job_started = Signal()
# With `job`, as it now is in the database. Not sent for an attempt that will be retried, for a planned skip, nor for
# a job that is canceled or aborted while it waits.
job_finished = Signal()
# With `build`.
build_finished = Signal()
# With `outputs` and `branch`, when job specs change or go.
logic_changed = Signal()
# With `run`, a ScheduleRun whose build has ended, or that started none: it was refused, or all was up to date.
schedule_run_finished = Signal()
# With `instance`, a Schedule, both before and after its targets or its branch are set.
schedule_retargeted = Signal()

# With `build` and the ids of its `jobs` that were queued or have ended, those that never started included.
jobs_settled = Signal()
# With `environment`, an id, and `error`, which is empty if it was installed.
install_finished = Signal()
