"""Describes this machine for a record, without any user name, host name or path."""

import platform
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from ledger.versions import PACKAGE


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def describe() -> dict[str, str]:
    return {
        "artifact-ledger": PACKAGE,
        "python": platform.python_version(),
        "system": platform.system(),
        "machine": platform.machine(),
        "cpu": _cpu(),
    }


@cache
def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor()
