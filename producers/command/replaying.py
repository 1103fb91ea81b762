"""Runs a recorded command in the sandbox, on its stored inputs alone.

It works in a folder that lies in memory. Its outputs leave as a tar stream that is hashed as it
passes, so nothing that the command made is ever opened, followed or deleted on the host.
"""

import hashlib
import os
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

from ledger.disk import names
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.command.commands import Command, Rerun
from producers.command import toolchain
from producers.sandbox import bubblewrap
from producers.sandbox.view import SCRATCH, View, private_folders

WORK = "/sandbox/work"
MAX_OUTPUTS = 400_000
MAX_PROCESSES = 1024

_INPUTS = "/sandbox/inputs"
_SCRIPT = "/sandbox/run"
_LARGE_BYTES = 16 * 2**20
_MOST_MOUNTS = 500
_READY = b"ledger: the sandbox is ready\n"
_LAST_WORDS = 300


def rerun(
    command: Command, inputs: Mapping[str, Path], software: Sequence[str], seconds: float
) -> Rerun:
    """Run the command for at most `seconds`, with the nearest match to its recorded software."""
    if fault := bubblewrap.fault():
        raise UnavailableError(f"a command runs again only under bubblewrap, which {fault}")
    found = toolchain.recall(command.argv[0], software)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    fixed = {"PATH": found.search_path, "HOME": SCRATCH, "TMPDIR": SCRATCH, "USER": "nobody"}
    with tempfile.TemporaryDirectory(prefix="ledger-") as folder:
        script = Path(folder, "run")
        script.write_text(_script(command, memory // 2), encoding="utf-8")
        view = View(
            scratch={SCRATCH: memory // 8, WORK: memory // 4},
            variables=fixed | found.variables,
            placed={_SCRIPT: script, **_stage(command, inputs, Path(folder, "inputs"))},
            software=found.folders(),
            private=private_folders({path.parent.parent for path in inputs.values()}),
            processes=True,
        )
        code, outputs, printed = _watch(bubblewrap.command(view, ["/bin/sh", _SCRIPT]), seconds)
    return Rerun(code, outputs, _last_line(printed), found.software(), printed)


def _stage(command: Command, inputs: Mapping[str, Path], folder: Path) -> dict[str, Path]:
    """Copy the small inputs to a folder. Return the mounts for that and for each large input."""
    placed, executable = {_INPUTS: folder}, set(map(command.spelled, command.executable))
    inputs = {command.spelled(name): stored for name, stored in inputs.items()}
    try:
        for name in ("", *map(command.spelled, command.folders)):
            (folder / name).mkdir(parents=True, exist_ok=True)
        for name, stored in inputs.items():
            large = stored.stat().st_size > _LARGE_BYTES and len(placed) < _MOST_MOUNTS
            if large and name not in executable:
                placed[f"{WORK}/{name}"] = stored.absolute()
                continue
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(stored, folder / name)
            (folder / name).chmod(0o555 if name in executable else 0o444)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise LedgerError("one of its paths is both a file and a folder") from error
    return placed


def _script(command: Command, memory: int) -> str:
    exports = [f"export {shlex.quote(f'{n}={value}')}" for n, value in command.variables.items()]
    outputs = [f"./{command.spelled(path)}" for path in command.outputs]
    lines = [
        f"cp -R {_INPUTS}/. . && command -v tar >/dev/null && ulimit -d {memory // 1024} || exit",
        f"ulimit -u {MAX_PROCESSES} 2>/dev/null || ulimit -p {MAX_PROCESSES}",  # bash, then dash
        f"printf %s {shlex.quote(_READY.decode())} >&2",
        f"({'; '.join([*exports, f'exec {shlex.join(command.argv)}'])}) >&2 || exit",
        # An output that is missing shows by its absence from the stream.
        f"tar -chf - {shlex.join(outputs)} 2>/dev/null",
        "exit 0",
    ]
    return "\n".join(lines)


def _watch(line: Sequence[str], seconds: float) -> tuple[int | None, dict[str, str], str]:
    late, pipe = threading.Event(), subprocess.PIPE
    with (
        subprocess.Popen(
            line, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env={}
        ) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        assert process.stdout and process.stderr

        def stop() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(seconds, stop)
        timer.start()
        try:
            said = thread.submit(_listen, process.stderr)
            outputs = _hash_stream(process.stdout)
            code = process.wait()
        finally:
            timer.cancel()
            process.kill()
    ready, printed = said.result()
    if not ready:
        raise UnavailableError(f"the sandbox did not start: {_last_line(printed)}")
    return None if late.is_set() else code, outputs, printed


def _listen(errors: IO[bytes]) -> tuple[bool, str]:
    """Return whether the sandbox started the command, and the end of what was printed."""
    first = errors.readline(4096)
    tail = deque([b"" if first == _READY else first], maxlen=2)
    tail.extend(iter(lambda: errors.read(4096), b""))
    return first == _READY, b"".join(tail).decode(errors="replace")


def _last_line(printed: str) -> str:
    lines = printed.strip().splitlines()
    telling = [line for line in lines if line != "Execution halted"]  # R ends each error so.
    return "".join(telling[-1:])[:_LAST_WORDS]


def _hash_stream(stream: IO[bytes]) -> dict[str, str]:
    found: dict[str, str] = {}
    with suppress(tarfile.TarError), tarfile.open(fileobj=stream, mode="r|") as archive:
        for number, member in enumerate(archive):
            name = names.normalise(member.name.removeprefix("./"))
            if number > MAX_OUTPUTS:
                raise LedgerError(f"it made more than {MAX_OUTPUTS:,} files")
            if member.islnk():
                found[name] = found.get(names.normalise(member.linkname.removeprefix("./")), "")
            elif member.isfile() and not member.issparse():
                data = archive.extractfile(member)
                found[name] = hashlib.file_digest(data, "sha256").hexdigest()  # type: ignore[call-overload]
    while stream.read(2**16):
        pass
    return found
