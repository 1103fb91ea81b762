"""Runs programs in the sandbox, and brings back what they say of their circuits, unjudged."""

import json
import os
import shutil
import site
import struct
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from ledger.disk import documents
from ledger.disk.packaged import SCHEMAS
from ledger.errors import LedgerError, UnavailableError, UsageError, import_extra
from ledger.formats.programs.cells import TIMEOUT
from ledger.formats.programs.program import PASSED, Runnable
from producers import sandbox
from producers.sandbox import bubblewrap, container
from producers.sandbox.view import SCRATCH, View, installed_under, private_folders

QISKIT = "2.1.1"
IMAGE = "artifact-ledger-evaluator:1"
DOCKERFILE = SCHEMAS.parent / "docker" / "evaluator.Dockerfile"
SERVER = ("-m", "inside.server")

_HEADER = struct.Struct("<iI")  # As in inside/server.py, which cannot be imported without Qiskit.
_PLACE = "/opt/evaluator"
_SCRATCH_BYTES = 256 * 2**20
_VARIABLES = {
    "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1",
    "HOME": SCRATCH, "MPLCONFIGDIR": SCRATCH, "MPLBACKEND": "agg", "QISKIT_PARALLEL": "FALSE",
    "PYTHONHASHSEED": "0", "PYTHONUTF8": "1",
}  # fmt: skip
_PASSED = 256
_SIGXCPU = 24  # Linux's number, whatever the host is.


class _Idle(threading.local):
    def __init__(self) -> None:
        self.sessions: dict[tuple[Confinement, tuple[str, ...]], _Session] = {}


_idle = _Idle()


@dataclass(frozen=True, kw_only=True)
class Confinement:
    sandbox: str | None = None
    """None means the first sandbox that works on the machine that runs the task."""
    image: str = IMAGE
    private: tuple[Path, ...] = ()
    python: Path | None = None
    """This interpreter runs unit tests, with its own packages. None means the present one."""


@dataclass(frozen=True)
class Task:
    """A group of programs that one worker runs in turn, each for at most `seconds`."""

    programs: Sequence[Runnable]
    seconds: int
    confinement: Confinement
    server: tuple[str, ...] = ()
    """These are the evaluator's arguments, if there is no program to take them from."""


@dataclass(frozen=True)
class Described:
    environment: dict[str, str]
    descriptions: list[bytes]


def describe(task: Task) -> Described:
    """Run a task. A thread keeps its sandbox, since starting one costs as much as 60 programs."""
    key = task.confinement, max((p.server for p in task.programs), default=task.server)
    session, descriptions = _idle.sessions.pop(key, None) or _Session(*key), []
    for program in task.programs:
        try:
            descriptions.append(session.run(program, task.seconds))
        except LedgerError:
            if "--tests" not in key[1]:
                raise
            session = _Session(*key)  # The last test left folders that could not be removed.
            descriptions.append(session.run(program, task.seconds))
    _idle.sessions[key] = session
    return Described(session.environment, descriptions)


def interpreter(named: str | os.PathLike[str]) -> Path:
    """Find the Python that a path, a command or an environment's folder names, and run nothing."""
    found = shutil.which(Path(named, "bin", "python") if Path(named).is_dir() else os.fspath(named))
    if not found or not Path(found).name.startswith(("python", "pypy")):
        raise UsageError(
            f"{named} is neither a Python interpreter nor the folder of an environment"
        )
    return Path(found).parent.resolve() / Path(found).name  # A link is what makes it a venv's.


def release_sandboxes() -> None:
    """End this thread's sandboxes. Those of a worker process end when the worker does."""
    _idle.sessions.clear()


def command(name: str, confinement: Confinement, *arguments: str) -> list[str]:
    """Return the command line that runs the evaluator's Python in the named sandbox."""
    scratch = {SCRATCH: _SCRATCH_BYTES}
    placed = {f"{_PLACE}/inside": Path(__file__).with_name("inside")}
    if name in container.ENGINES:
        view = View(scratch=scratch, variables=_VARIABLES | {"PYTHONPATH": _PLACE}, placed=placed)
        return container.command(name, confinement.image, view, ["python", "-B", *arguments])
    for module in () if "--tests" in arguments else ("qiskit", "matplotlib", "pylatexenc"):
        if not find_spec(module):
            import_extra(module, "programs")
    if "--tests" in arguments:  # Libraries such as Qiskit Aer ask there how much memory they have.
        placed["/proc/meminfo"] = Path(__file__).with_name("inside") / "meminfo"
    if confinement.python:
        python, libraries, prefixes = confinement.python, [], _prefixes(confinement.python)
    else:
        libraries = [*site.getsitepackages(), site.getusersitepackages()]
        libraries = [folder for folder in sys.path if folder in libraries]
        python, prefixes = Path(sys.executable), {Path(sys.prefix), Path(sys.base_prefix)}
    view = View(
        scratch=scratch,
        variables=_VARIABLES | {"PYTHONPATH": ":".join([_PLACE, *libraries])},
        placed=placed,
        software=[*(f for top in prefixes for f in installed_under(top)), *map(Path, libraries)],
        private=private_folders(confinement.private),
    )
    return bubblewrap.command(view, [str(python), "-B", *arguments], first_process=True)


def _prefixes(python: Path) -> set[Path]:
    """Give the installation of an interpreter, and that of each link on the way to it."""
    found = {python.parent.parent, python.resolve().parent.parent}
    while python.is_symlink():
        python = Path(os.path.normpath(python.parent / python.readlink()))
        found.add(python.parent.parent)
    return found


class _Session:
    """A running sandbox with its server. It ends when nothing refers to this object any more."""

    def __init__(self, confinement: Confinement, arguments: tuple[str, ...]) -> None:
        name = sandbox.choose(confinement.sandbox)
        self._testing = "--tests" in arguments
        facts = {"sandbox": name}
        if name in container.ENGINES:
            if confinement.python:
                raise UsageError(f"--python needs bubblewrap: {name} runs its image's Python")
            facts["image"] = container.identity(name, confinement.image)
            confinement = replace(confinement, image=facts["image"])
        with tempfile.TemporaryFile() as errors:
            self._process = subprocess.Popen(
                command(name, confinement, *SERVER, *arguments),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=None if "image" in facts else {},
                start_new_session=True,  # Ctrl-C is for us, and must not look like a dead server.
            )
            weakref.finalize(self, _end, self._process)
            try:
                self.environment: dict[str, str] = json.loads(self._receive()[1]) | facts
            except EOFError:
                errors.seek(0)
                last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise UnavailableError(f"the evaluator did not start: {last}") from None
        if not self._testing and (found := self.environment["qiskit"]) != QISKIT:
            raise UnavailableError(f"the scoring rules need Qiskit {QISKIT}, and this is {found}")

    def run(self, program: Runnable, seconds: int) -> bytes:
        assert self._process.stdin
        request = program.request
        try:
            self._process.stdin.write(_HEADER.pack(seconds, len(request)) + request)
            self._process.stdin.flush()
            code, description = self._receive()
        except (EOFError, BrokenPipeError):
            raise LedgerError("the sandbox was ended from outside: run again to resume") from None
        if code == _PASSED:
            return PASSED
        if description and not self._testing:  # Only the working out of its meaning was cut short.
            return description
        if code == -_SIGXCPU:
            return documents.dump({"error": TIMEOUT, "message": "it ran past its time limit"})
        if code or not description or description == PASSED:
            message = f"its process ended with {f'signal {-code}' if code < 0 else f'code {code}'}"
            return documents.dump({"error": "ProcessEnded", "message": message})
        return description

    def _receive(self) -> tuple[int, bytes]:
        assert self._process.stdout
        if len(header := self._process.stdout.read(_HEADER.size)) == _HEADER.size:
            number, length = _HEADER.unpack(header)
            if len(data := self._process.stdout.read(length)) == length:
                return number, data
        raise EOFError


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Killing bubblewrap ends all within. A container's server ends when its input does."""
    with suppress(BrokenPipeError), process:
        process.kill()
