from django.contrib.auth.models import User
from django.core.management import call_command

from builds.scheduling import managing
from notifications import pause

DAILY = {"kind": "time", "cron": "0 9 * * *"}
INPUTS = {"kind": "data"}


def test_a_paused_server_runs_only_what_is_asked_for_and_catches_up_when_resumed(plant):
    timed, fed, asked = plant.schedule("a", DAILY), plant.schedule("c", INPUTS), plant.schedule("b", DAILY)
    pause.begin()
    try:
        plant.upload(2)
        plant.tick(days=3)
        for schedule in (timed, fed):
            for version in (1, 2):
                managing.edit_schedule(plant.ada, schedule.pk, managing.definition_of(schedule), version)
        managing.run_now(plant.ada, asked.pk)
        plant.settle()
        assert [plant.history(schedule) for schedule in (timed, fed, asked)] == [[], [], ["succeeded"]]
    finally:
        call_command("resume", user=User.objects.create_superuser("root").username)
    plant.settle()
    assert [plant.history(schedule) for schedule in (timed, fed, asked)] == [["skipped"], ["succeeded"], ["succeeded"]]
