from live import changes


def test_old_changes_are_forgotten_and_none_is_missed(monkeypatch):
    monkeypatch.setattr(changes, "MAX_REMEMBERED_KEYS", 10)
    before = changes.Reads(about=["first"])
    before.add("log")
    for job in ("first", *range(100)):
        changes.publish("log", job)
    assert len(changes._changed_at) <= 12
    assert before.changed()
    assert not changes.Reads().changed()
