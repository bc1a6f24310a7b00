"""Schedules. `cron`, `triggers` and `wording` are pure; `firing` acts on them; `managing` is what users do."""
