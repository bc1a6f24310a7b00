"""This SHA-256 can be saved and resumed. It calls the library that is behind hashlib, which hides its own state."""

import base64
import ctypes
import ctypes.util
import hashlib
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import pyarrow as pa

# OpenSSL's context has 112 bytes, and CommonCrypto's has 104.
CONTEXT_BYTES = 128
# CommonCrypto takes a length of 32 bits.
MAX_UPDATE_BYTES = 2**30


class _Library:
    def __init__(self, name: str, file: str | None, prefix: str, length: Any) -> None:
        loaded = ctypes.CDLL(file)
        self.tag = f"{name}-{sys.byteorder}"
        self.init, self.update, self.final = (loaded[f"{prefix}SHA256_{step}"] for step in ("Init", "Update", "Final"))
        self.init.argtypes = [ctypes.c_void_p]
        self.update.argtypes = [ctypes.c_void_p, ctypes.c_void_p, length]
        self.final.argtypes = [ctypes.c_void_p, ctypes.c_void_p]


class Sha256:
    """A saved stream holds up to 63 bytes of its input as they are, so it is as private as the data."""

    def __init__(self, saved: str | None = None) -> None:
        self._library, self._plain = _library(), hashlib.sha256()
        self._context = ctypes.create_string_buffer(bytes.fromhex(saved or ""), CONTEXT_BYTES)
        if self._library and saved is None:
            self._library.init(self._context)

    def update(self, content: Any) -> None:
        if self._library is None:
            return self._plain.update(content)
        buffer = pa.py_buffer(content)
        for start in range(0, buffer.size, MAX_UPDATE_BYTES):
            self._library.update(self._context, buffer.address + start, min(MAX_UPDATE_BYTES, buffer.size - start))

    def hexdigest(self) -> str:
        if self._library is None:
            return self._plain.hexdigest()
        digest = ctypes.create_string_buffer(32)
        self._library.final(digest, ctypes.create_string_buffer(self._context.raw, CONTEXT_BYTES))
        return digest.raw.hex()

    def saved(self) -> str:
        return self._context.raw.rstrip(b"\0").hex()


def pack(state: object) -> str:
    """Turns JSON with saved streams in it into a short text. It is empty on a system that can't resume a stream."""
    library = _library()
    return f"{library.tag}:{base64.b64encode(zlib.compress(json.dumps(state).encode())).decode()}" if library else ""


def unpack(packed: str) -> Any:
    """Returns None if the text is damaged or comes from another library, as it may after a restore."""
    library, (tag, _, body) = _library(), packed.partition(":")
    if library and tag == library.tag:
        with suppress(ValueError, zlib.error):
            return json.loads(zlib.decompress(base64.b64decode(body)))
    return None


@cache
def _library() -> _Library | None:
    for candidate in _candidates():
        with suppress(OSError, AttributeError):
            return _Library(*candidate)
    return None


def _candidates() -> Iterator[tuple[str, str | None, str, Any]]:
    if sys.platform == "darwin":
        yield "commoncrypto", "/usr/lib/libSystem.B.dylib", "CC_", ctypes.c_uint32
    else:
        # A symbol is also looked for in the libraries that hashlib's own module is linked to.
        yield "openssl", getattr(sys.modules.get("_hashlib"), "__file__", None), "", ctypes.c_size_t
        yield "openssl", ctypes.util.find_library("crypto"), "", ctypes.c_size_t
