"""A job's output is cut down to what a person can read."""

import codecs

HEAD_BYTES = 1_000_000
TAIL_BYTES = 100_000


class CutLog:
    """The log passes on its head as it comes, and holds back its tail for the end."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._size = 0
        self._tail = b""

    def add(self, data: bytes) -> str:
        room = max(HEAD_BYTES - self._size, 0)
        text = self._decoder.decode(data[:room])
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]
        limit = HEAD_BYTES + TAIL_BYTES
        if self._size <= limit < self._size + len(data):
            text += f"\n[The log is cut here, at {HEAD_BYTES // 1_000_000} MB. Its end follows when the job is over.]\n"
        self._size += len(data)
        return text

    def finish(self) -> str:
        if self._size <= HEAD_BYTES + TAIL_BYTES:
            return self._decoder.decode(self._tail, final=True)
        whole_lines = self._tail.partition(b"\n")[2] or self._tail
        left_out = self._size - HEAD_BYTES - len(whole_lines)
        return f"[{left_out:,} bytes left out]\n{whole_lines.decode(errors='replace')}"
