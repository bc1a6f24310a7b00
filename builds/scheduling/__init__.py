"""Schedules start builds. `cron`, `triggers` and `wording` are pure, `firing` acts, and `managing` serves users."""
