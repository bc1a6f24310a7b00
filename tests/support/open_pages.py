"""Live views in this process, kept current as the server keeps them, to be compared with a fresh fetch."""

import json
from contextlib import contextmanager

from django.test import Client, TestCase

from live import changes, patches, views
from tests.support.sockets import patched


@contextmanager
def committing():
    """A test's transaction never commits, so this sends the events that its commits would have."""
    with TestCase.captureOnCommitCallbacks(execute=True):
        yield


def client_of(user):
    client = Client(headers={"host": "localhost"})
    if user:
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


class OpenPages:
    def __init__(self, user):
        self.client = client_of(user)
        self.answers, self.shown = {}, {}

    def watch(self, url, body=None):
        question = views.Question(url, None if body is None else json.dumps(body, default=str))
        if question not in self.answers:
            self._compute(question, reuse=False)
        return question

    def woken(self):
        return [question for question, answer in self.answers.items() if answer.reads.changed()]

    def catch_up(self, only=None):
        for question in self.woken():
            if only is None or question in only:
                self._compute(question, reuse=True)

    def fetch_again(self, questions):
        for question in questions:
            self._compute(question, reuse=False)

    def forget_changes(self):
        for answer in self.answers.values():
            answer.reads.as_of = changes.Reads().as_of

    def assert_current(self, questions=None, label=None):
        for question in self.answers if questions is None else questions:
            method = "GET" if question.body is None else "POST"
            fresh = self.client.generic(method, question.url, question.body or "", "application/json")
            assert (self.answers[question].status, self.shown[question]) == (fresh.status_code, fresh.json()), (
                label,
                question,
            )

    def _compute(self, question, reuse):
        answer = self.answers[question] = views.answer(question, self.client.session.session_key, reuse=reuse)
        assert answer.status < 500, question
        old = self.shown.get(question)
        self.shown[question] = patched(old, list(patches.between(old, json.loads(answer.content), [])))
