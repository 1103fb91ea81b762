"""Standard output and standard error, made so that a full disk or a closed pipe stops no work."""

import io
import sys
from typing import Any, TextIO


class _Tolerant(io.FileIO):
    """Keeps the first error of a write, and drops all that is written after it."""

    fault: OSError | None = None

    def write(self, data: Any) -> int:
        if not self.fault:
            try:
                return super().write(data)
            except OSError as error:
                self.fault = error
        return len(data)


def prepare() -> None:
    """Make both streams print UTF-8, since Windows would give a pipe its legacy code page."""
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def output_fault() -> str | None:
    """Flush standard output, and say why some of it was lost, if any was."""
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if not isinstance(raw, _Tolerant):
        return None
    sys.stdout.flush()
    return f"{raw.fault.strerror}: standard output" if raw.fault else None


def _prepared(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if stream.isatty() or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    buffer = io.BufferedWriter(_Tolerant(stream.fileno(), "w", closefd=False))
    by_line = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", line_buffering=by_line)
