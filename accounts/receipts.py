"""Receipts record which of a user's requests have written and what they answered, so that none runs twice.

A receipt enters the database in the transaction of the request's first write. So a request that only reads, is refused
or dies early leaves none, and no write is committed without one. Slow work still runs outside the write lock.
"""

import base64
import fcntl
import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet
from django.contrib.auth.models import User
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import Receipt
from common.errors import Conflict, Refused
from common.storage import temporary_folder
from database.prepared import first, prepared

LIFETIME = timedelta(hours=24)
MAX_KEY_LENGTH = 255
WRITES = ("INSERT", "UPDATE", "DELETE")

logger = logging.getLogger(__name__)


class KeyReused(Refused):
    status = 422


class Attempt:
    """An attempt is one try at the request that a key stands for. `content` returns what identifies the request."""

    def __init__(self, user: User, key: str, content: Callable[[], bytes]) -> None:
        if not 0 < len(key) <= MAX_KEY_LENGTH:
            raise Refused(f"An Idempotency-Key has from 1 to {MAX_KEY_LENGTH} characters.")
        self._key, self._content = f"{user.pk} {key}", content
        self._digest = self._derive("digest").hex()
        self._is_noting = self._is_committed = False

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Waits for any other attempt with the key, in any process, and then watches for a write."""
        with _alone(temporary_folder() / f"request-{self._digest}"), connection.execute_wrapper(self._watch):
            yield

    def earlier_answer(self) -> tuple[int, bytes] | None:
        """Returns the status and the body, or None if nothing was written under this key."""
        receipt = first(_receipt_since(self._digest, timezone.now() - LIFETIME))
        if receipt is None:
            return None
        if receipt.request != self._fingerprint:
            raise KeyReused("This Idempotency-Key was used for another request. Give each request a key of its own.")
        if receipt.status is None:
            raise Conflict("The server broke off while doing this, and may have done it. Look before you repeat it.")
        return receipt.status, self._seal.decrypt(receipt.sealed_answer)

    @property
    def has_written(self) -> bool:
        # Django drops the callback along with a transaction or a savepoint that is rolled back.
        return self._is_committed or any(entry[1] == self._committed for entry in connection.run_on_commit)

    def keep_answer(self, status: int, body: bytes) -> None:
        sealed = self._seal.encrypt(body).decode()
        try:
            Receipt.objects.filter(pk=self._digest).update(status=status, sealed_answer=sealed)
        except DatabaseError as error:
            # The work is done, so the caller must still get the answer. The receipt prevents a repeat even without it.
            logger.warning("The answer to a request could not be kept: %s", error)

    def _watch(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if sql.startswith(WRITES) and not (self._is_noting or self.has_written):
            self._is_noting = True
            try:
                self._note()
            finally:
                self._is_noting = False
        return execute(sql, *arguments)

    def _note(self) -> None:
        now = timezone.now()
        with transaction.atomic(savepoint=False):
            Receipt.objects.filter(created_at__lte=now - LIFETIME).delete()
            Receipt.objects.create(digest=self._digest, request=self._fingerprint, created_at=now)
            transaction.on_commit(self._committed)

    def _committed(self) -> None:
        self._is_committed = True

    @cached_property
    def _fingerprint(self) -> str:
        return self._derive(f"request {hashlib.sha256(self._content()).hexdigest()}").hex()

    @cached_property
    def _seal(self) -> Fernet:
        """An answer may hold a new token, so reading it takes the request's key, which is never stored."""
        return Fernet(base64.urlsafe_b64encode(self._derive("answer")))

    def _derive(self, purpose: str) -> bytes:
        return salted_hmac(f"flintbook.receipts {purpose}", self._key, algorithm="sha256").digest()


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    """Holds a lock that ends with its process, and leaves no file behind."""
    while True:
        with path.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            # The last holder removes the file, so another process may by now have locked a new file at the same path.
            if _is_at(path, file.fileno()):
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return


def _is_at(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False


@prepared
def _receipt_since(digest: str, moment: datetime) -> QuerySet[Receipt]:
    return Receipt.objects.filter(pk=digest, created_at__gt=moment)
