"""Finds a command's software, such as a venv, conda or R, and finds it again for a replay.

A record names the program and lists the packages, and holds no path. The paths go in a note in the
user's configuration folder, under a digest of that list. So on the machine that recorded it, a
replay finds the environment whether or not it is active; elsewhere it takes the one on PATH.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ledger.disk import documents, files, schemas
from ledger.errors import UnavailableError
from ledger.signing import keyring
from producers.sandbox.view import installed_under

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

_ANSWER_SECONDS = 60
_PYTHON = re.compile(r"python[0-9.]*")
# Each prints its version, its program, a variable that finds its libraries, and then those.
_ASK_PYTHON = """import sys
sys.path = [folder for folder in sys.path if folder]
import site
user = site.getusersitepackages()
print("python %d.%d.%d" % sys.version_info[:3], sys.executable, sep="\\n")
print("PYTHONUSERBASE=" + site.getuserbase() if user in sys.path else "")
print(*(f for f in sys.path if f in site.getsitepackages() + [user]), sep="\\n")"""
_ASK_R = """writeLines(c(paste("R", getRversion()), file.path(R.home("bin"), "Rscript"),
paste0("R_LIBS=", paste(.libPaths(), collapse = ":")), .libPaths()))"""


@dataclass(frozen=True)
class Toolchain:
    path: list[str] = field(default_factory=list)
    """These folders come before the system's folders in PATH."""
    prefixes: list[str] = field(default_factory=list)
    """Each is an installation with a `bin` folder, or a program that lies in no installation."""
    libraries: list[str] = field(default_factory=list)
    interpreters: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def search_path(self) -> str:
        return ":".join(dict.fromkeys([*self.path, *SYSTEM_PATH]))

    def folders(self) -> list[Path]:
        tops = map(Path, self.prefixes)
        installed = [f for top in tops for f in (installed_under(top) if top.is_dir() else [top])]
        return [*installed, *map(Path, self.libraries)]

    def software(self) -> list[str]:
        """List each interpreter and package that is installed now, with its version."""
        found = set(self.interpreters)
        for library in map(Path, self.libraries):
            found |= {info.stem.replace("-", " ", 1) for info in library.glob("*.*-info")}
            for package in library.glob("*/Meta/package.rds"):
                stated = (package.parents[1] / "DESCRIPTION").read_text(errors="replace")
                versions = re.findall(r"^Version: *(\S+)", stated, re.MULTILINE)
                found.add(" ".join([f"R:{package.parents[1].name}", *versions]))
        for prefix in map(Path, self.prefixes):
            for package in prefix.glob("conda-meta/*.json"):
                found.add("conda:" + " ".join(package.stem.rsplit("-", 2)[:2]))
        return sorted(found)


def discover(program: Path | None, folder: Path, first: Sequence[str] = ()) -> Toolchain:
    """Find the software around a program on PATH. `program` is None for a script of the project.

    A Python or an R is asked where it lies, since what PATH holds may be only a shim. A shell or
    `make` may call either, so both are asked. The folders `first` come before those of PATH.
    """
    found, name = Toolchain(), program.name if program else ""
    beside = [str(program.parent)] if program and program.parent.name == "bin" else []
    if program and _PYTHON.fullmatch(name):
        _ask(found, str(program), "-c", _ASK_PYTHON, folder)
        found.path.append(str(program.parent))
    else:
        search = [*(f for f in beside if f not in SYSTEM_PATH), *first, *_search_path()]
        if python := name not in ("R", "Rscript") and _which(search, "python", "python3"):
            _ask(found, python, "-c", _ASK_PYTHON, folder)
        if rscript := _which(search, "Rscript"):
            _ask(found, rscript, "-e", _ASK_R, folder)
    if program and not (_PYTHON.fullmatch(name) and found.interpreters):
        _add(found, program, first=program.parent.name != "shims")
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (active := f"{os.environ.get(variable)}/bin") in _search_path():
            _add(found, Path(active, name), first=False)
    return found


def on_path(name: str, first: Sequence[str] = ()) -> Path | None:
    found = _which([*first, *_search_path()], name)
    return Path(found) if found else None


def remember(program: str, toolchain: Toolchain) -> None:
    files.write(_note(program, toolchain.software()), documents.dump(asdict(toolchain)))


def remembered(program: str, software: Sequence[str]) -> Toolchain | None:
    """Return the environment in which a command was recorded, if it is still on this machine."""
    if not (note := _note(program, software)).exists():
        return None
    noted = Toolchain(**schemas.load(documents.read_bytes(note), "command-toolchain", str(note)))
    there = all(Path(folder).exists() for folder in noted.path)
    runs = "/" in program or shutil.which(program, path=noted.search_path)
    return noted if there and runs else None


def recall(program: str, software: Sequence[str]) -> Toolchain:
    """Return the remembered or the active environment, whichever lacks less of the software."""
    candidates, is_script = [], "/" in program
    if noted := remembered(program, software):
        candidates.append(noted)
        if noted.software() == list(software):
            return noted
    active = None if is_script else on_path(program)
    if active or is_script:
        # Ask in an empty folder, because the working one may hold a stranger's .Rprofile.
        with tempfile.TemporaryDirectory(prefix="ledger-") as empty:
            candidates.append(discover(active, Path(empty)))
    if not candidates:
        raise UnavailableError(f"{program} is not on PATH: activate an environment that has it")
    return min(candidates, key=lambda toolchain: len(set(software) - set(toolchain.software())))


def _note(program: str, software: Sequence[str]) -> Path:
    name = documents.sha256(documents.dump([program, list(software)]))
    return keyring.folder().with_name("toolchains") / f"{name}.json"


def _search_path() -> list[str]:
    return [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]


def _which(folders: Sequence[str], *names: str) -> str | None:
    found = (shutil.which(name, path=folder) for folder in folders for name in names)
    return next(filter(None, found), None)


def _ask(found: Toolchain, program: str, flag: str, question: str, folder: Path) -> None:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    try:
        answer = subprocess.run(
            [program, flag, question],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_ANSWER_SECONDS,
            check=True,
        ).stdout
    except (subprocess.SubprocessError, OSError):
        return  # One that does not start is no part of what the command used.
    # A start-up file, such as renv's, may print first.
    if said := re.search(r"^((?:python|R) [0-9.]+)\n(.+)\n(.*)\n((?s:.*))", answer, re.MULTILINE):
        version, real, variable, libraries = said.groups()
        found.interpreters.append(version)
        found.variables.update([variable.partition("=")[::2]] if variable else [])
        found.libraries.extend(filter(None, libraries.splitlines()))
        _add(found, Path(program if flag == "-e" else real), first=False)
        found.prefixes.extend(p for p in _installations(Path(real)) if p not in found.prefixes)


def _add(found: Toolchain, program: Path, *, first: bool) -> None:
    folder = str(program.parent)
    if folder not in (*found.path, *SYSTEM_PATH):
        found.path.insert(0 if first else len(found.path), folder)
    found.prefixes.extend(p for p in _installations(program) if p not in found.prefixes)


def _installations(program: Path) -> Iterator[str]:
    """Yield the installation of a program, of each link that it follows, and of a venv's base."""
    if program.parent.name != "bin":
        yield str(program)
    elif (prefix := program.parents[1]) not in (Path("/"), Path("/usr")):
        yield str(prefix)
        if (settings := prefix / "pyvenv.cfg").is_file():
            yield from re.findall(r"^home *= *(.+)/bin$", settings.read_text(), re.MULTILINE)
    if program.is_symlink() and program.exists():
        yield from _installations(Path(os.path.normpath(program.parent / program.readlink())))
