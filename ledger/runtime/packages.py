"""The software that a step was recorded with, and the commands and files that install it.

A record lists it as "python 3.12.1", "R 4.4.0", "numpy 2.1.0", "R:ggplot2 3.5.1" or
"conda:gsl 2.7". That text may be a stranger's, so only plain names and versions are passed on.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, cast

Manager = Literal["pip", "R", "conda", "interpreter"]

_LISTED = re.compile(
    r"(?:(R|conda):)?([A-Za-z0-9_][A-Za-z0-9_.+-]*) ([0-9][A-Za-z0-9_.+-]*)", re.ASCII
)
_NOT_NEEDED = {"pip", "artifact-ledger"}
"""Whoever installs the others, in order to check a ledger, has these two."""


@dataclass(frozen=True, order=True)
class Package:
    manager: Manager
    name: str
    version: str


def key(name: str) -> str:
    """Give the form of a name under which its other spellings compare equal."""
    return re.sub(r"[-_.]+", "-", name).lower()


def read(software: Iterable[str]) -> list[Package]:
    """Read a record's list of software, and leave out what nobody would have to install."""
    found = []
    for match in filter(None, map(_LISTED.fullmatch, software)):
        manager, name, version = match.groups()
        if not manager and name in ("python", "R"):
            found.append(Package("interpreter", name, version))
        elif not manager:  # The name of an egg's folder goes on after the version, as in -py3.12.
            found.append(Package("pip", key(name), version.partition("-")[0]))
        else:
            found.append(Package(cast(Manager, manager), name, version))
    of_r = {p.version for p in found if (p.manager, p.name) == ("interpreter", "R")}
    return [
        package
        for package in found
        if package.name not in _NOT_NEEDED
        and not (package.manager == "R" and package.version in of_r)  # R itself brings these.
    ]


def lacking(recorded: Iterable[str], here: Iterable[str]) -> list[Package]:
    """List the recorded packages that are not installed here in the same version."""
    absent = set(read(recorded)) - set(read(here))
    return _without_doubles(sorted(p for p in absent if p.manager != "interpreter"))


def install_command(wanted: Sequence[Package]) -> str:
    """Give one line for a shell that installs these packages in their recorded versions."""
    conda, pip, r = (_specifications(wanted, manager) for manager in ("conda", "pip", "R"))
    parts = [
        f"conda install {' '.join(conda)}" if conda else "",
        f"pip install {' '.join(pip)}" if pip else "",
        f"Rscript -e '{'; '.join(r)}'" if r else "",
    ]
    return " && ".join(filter(None, parts))


def environment_files(software: Iterable[str]) -> dict[str, str]:
    """Write the files from which pip, conda and R install some software. A later version wins."""
    wanted = sorted({(p.manager, p.name): p for p in read(software)}.values())
    versions = {p.name: p.version for p in wanted if p.manager == "interpreter"}
    found = {}
    if "python" in versions:
        heading = f"# Recorded with Python {versions['python']}. Use: pip install -r FILE"
        found["requirements.txt"] = [heading, *_specifications(wanted, "pip")]
    if conda := _specifications(wanted, "conda"):
        lines = ["# Use: conda env create --name study --file FILE", "dependencies:"]
        lines += [f"  - {specification}" for specification in conda]
        if pip := _specifications(_without_doubles(wanted), "pip"):
            lines += ["  - pip", "  - pip:", *(f"      - {specification}" for specification in pip)]
        found["environment.yml"] = lines
    if "R" in versions:
        heading = f"# Recorded with R {versions['R']}. Use, with the package remotes: Rscript FILE"
        found["install.R"] = [heading, *_specifications(wanted, "R")]
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in found.items()}


def _without_doubles(wanted: Sequence[Package]) -> list[Package]:
    """A Python package that conda installed is listed twice. Keep it as conda's."""
    from_conda = {key(package.name) for package in wanted if package.manager == "conda"}
    return [p for p in wanted if p.manager != "pip" or p.name not in from_conda]


def _specifications(wanted: Sequence[Package], manager: str) -> list[str]:
    form = {"pip": "{}=={}", "conda": "{}={}", "R": 'remotes::install_version("{}", "{}")'}[manager]
    return [form.format(p.name, p.version) for p in wanted if p.manager == manager]
