"""A pushed pack is read here, with each size checked first, because dulwich's reader inflates whatever it is given."""

import hashlib
import struct
import zlib
from io import BytesIO

from dulwich.errors import ApplyDeltaError, FileFormatException
from dulwich.object_store import BaseObjectStore
from dulwich.objects import Blob, ObjectID, ShaFile
from dulwich.pack import OFS_DELTA, REF_DELTA, apply_delta

from common.errors import Refused

MAX_OBJECTS = 100_000
MAX_FILE_MB = 32
MAX_UNPACKED_MB = 256
# This limit is for a commit, a tag or one folder's list, which pages read whole.
MAX_RECORD_MB = 4

_CHECKSUM_BYTES = 20
_IN_PARTS = "Push the history in parts."


def read_pack(pack: bytes, store: BaseObjectStore) -> dict[ObjectID, ShaFile]:
    """Returns the pack's objects. `store` has the objects that the pack's deltas may start from."""
    try:
        return _Reader(pack, store).objects()
    except (ApplyDeltaError, FileFormatException, AssertionError, LookupError, ValueError, struct.error, zlib.error):
        raise Refused("The pushed data is damaged.") from None


class _Reader:
    def __init__(self, pack: bytes, store: BaseObjectStore) -> None:
        if hashlib.sha1(pack[:-_CHECKSUM_BYTES]).digest() != pack[-_CHECKSUM_BYTES:]:
            raise ValueError
        self.stream, self.store = BytesIO(pack), store
        self.by_offset: dict[int, ShaFile] = {}
        self.by_id: dict[ObjectID, ShaFile] = {}
        self.unpacked = 0

    def objects(self) -> dict[ObjectID, ShaFile]:
        signature, version, count = struct.unpack(">4sLL", self.stream.read(12))
        if (signature, version) != (b"PACK", 2):
            raise ValueError
        if count > MAX_OBJECTS:
            raise Refused(f"A push can hold at most {MAX_OBJECTS:,} objects. {_IN_PARTS}")
        for _ in range(count):
            offset = self.stream.tell()
            kind, content = self._next(offset)
            if kind != Blob.type_num and len(content) > MAX_RECORD_MB * 2**20:
                raise Refused(f"A commit, a tag or a folder's list can hold at most {MAX_RECORD_MB} MB.")
            part = ShaFile.from_raw_string(kind, content)
            self.by_offset[offset] = self.by_id[part.id] = part
        return self.by_id

    def _next(self, offset: int) -> tuple[int, bytes]:
        first, *rest = _digits(self.stream)
        kind, size = first >> 4, first & 15 | _little_endian(rest) << 4
        if kind == OFS_DELTA:
            distance = -1
            for digit in _digits(self.stream):
                distance = (distance + 1) << 7 | digit
            base = self.by_offset[offset - distance]
        elif kind == REF_DELTA:
            base = self._named(ObjectID(self.stream.read(_CHECKSUM_BYTES).hex().encode()))
        else:
            return kind, self._inflate(size)
        delta = self._inflate(size)
        sizes = BytesIO(delta)
        _, result_size = _digits(sizes), _little_endian(_digits(sizes))
        self._allow(result_size)
        return base.type_num, b"".join(apply_delta(base.as_raw_string(), delta))

    def _named(self, name: ObjectID) -> ShaFile:
        if name not in self.by_id:
            self.by_id[name] = self.store[name]
            self._allow(self.by_id[name].raw_length())
        return self.by_id[name]

    def _inflate(self, size: int) -> bytes:
        self._allow(size)
        inflater, content = zlib.decompressobj(), bytearray()
        while not inflater.eof:
            chunk = self.stream.read(4096)
            content += inflater.decompress(chunk, size + 1 - len(content))
            if not chunk or len(content) > size:
                raise ValueError
        self.stream.seek(-len(inflater.unused_data), 1)
        return bytes(content)

    def _allow(self, size: int) -> None:
        self.unpacked += size
        if size > MAX_FILE_MB * 2**20:
            raise Refused(f"A file can hold at most {MAX_FILE_MB} MB.")
        if self.unpacked > MAX_UNPACKED_MB * 2**20:
            raise Refused(f"A push can unpack to at most {MAX_UNPACKED_MB} MB. {_IN_PARTS}")


def _digits(stream: BytesIO) -> list[int]:
    """A number is written seven bits to a byte, with the eighth set on all but the last."""
    digits = []
    for _ in range(10):
        byte = stream.read(1)[0]
        digits.append(byte & 127)
        if byte < 128:
            return digits
    raise ValueError


def _little_endian(digits: list[int]) -> int:
    return sum(digit << 7 * place for place, digit in enumerate(digits))
