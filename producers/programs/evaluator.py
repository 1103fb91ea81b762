"""Runs programs in the sandbox, and brings back what they say of their circuits, unjudged."""

import json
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
from ledger.errors import LedgerError, UnavailableError, import_extra
from ledger.formats.programs.cells import TIMEOUT
from ledger.formats.programs.program import Program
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
_SIGXCPU = 24  # Linux's number, whatever the host is.


class _Idle(threading.local):
    def __init__(self) -> None:
        self.sessions: dict[tuple[Confinement, bool], _Session] = {}


_idle = _Idle()


@dataclass(frozen=True, kw_only=True)
class Confinement:
    sandbox: str | None = None
    """None means the first sandbox that works on the machine that runs the task."""
    image: str = IMAGE
    private: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Task:
    """A group of programs that one worker runs in turn, each for at most `seconds`."""

    programs: Sequence[Program]
    seconds: int
    confinement: Confinement


@dataclass(frozen=True)
class Described:
    environment: dict[str, str]
    descriptions: list[bytes]


def describe(task: Task) -> Described:
    """Run a task. A thread keeps its sandbox, since starting one costs as much as 60 programs."""
    key = task.confinement, any(program.draws for program in task.programs)
    session = _idle.sessions.pop(key, None) or _Session(*key)
    descriptions = [session.run(program, task.seconds) for program in task.programs]
    _idle.sessions[key] = session
    return Described(session.environment, descriptions)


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
    for module in ("qiskit", "matplotlib", "pylatexenc"):
        if not find_spec(module):
            import_extra(module, "programs")
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    libraries = [folder for folder in sys.path if folder in libraries]
    prefixes = map(Path, (sys.prefix, sys.base_prefix))
    view = View(
        scratch=scratch,
        variables=_VARIABLES | {"PYTHONPATH": ":".join([_PLACE, *libraries])},
        placed=placed,
        software=[*(f for top in prefixes for f in installed_under(top)), *map(Path, libraries)],
        private=private_folders(confinement.private),
    )
    return bubblewrap.command(view, [sys.executable, "-B", *arguments], first_process=True)


class _Session:
    """A running sandbox with its server. It ends when nothing refers to this object any more."""

    def __init__(self, confinement: Confinement, drawing: bool) -> None:
        name = sandbox.choose(confinement.sandbox)
        facts = {"sandbox": name}
        if name in container.ENGINES:
            facts["image"] = container.identity(name, confinement.image)
            confinement = replace(confinement, image=facts["image"])
        with tempfile.TemporaryFile() as errors:
            self._process = subprocess.Popen(
                command(name, confinement, *SERVER, *(["--drawing"] if drawing else [])),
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
        if (found := self.environment["qiskit"]) != QISKIT:
            raise UnavailableError(f"the scoring rules need Qiskit {QISKIT}, and this is {found}")

    def run(self, program: Program, seconds: int) -> bytes:
        assert self._process.stdin
        request = program.request
        try:
            self._process.stdin.write(_HEADER.pack(seconds, len(request)) + request)
            self._process.stdin.flush()
            code, description = self._receive()
        except (EOFError, BrokenPipeError):
            raise LedgerError("the sandbox was ended from outside: run again to resume") from None
        if code == -_SIGXCPU:
            return documents.dump({"error": TIMEOUT, "message": "it ran past its time limit"})
        if code or not description:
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
