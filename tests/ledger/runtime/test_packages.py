from dataclasses import replace

import pytest

from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Rerun
from ledger.records import Record
from ledger.runtime import packages
from verifier.command import audit

RECORDED = ["python 3.12.1", "PyYAML 6.0", "numpy 2.1.0", "pip 24.0", "artifact_ledger 1.0.0"]


def test_each_installer_gets_its_own_packages_and_no_stranger_s_option():
    others = ["R 4.4.0", "R:stats 4.4.0", "R:lme4 1.1-35", "conda:numpy 2.1.0", "x;rm 1", "-e 1"]
    lacking = packages.lacking([*RECORDED, *others], ["python 3.13.0"])
    assert packages.install_command(lacking) == (
        "conda install numpy=2.1.0 && pip install pyyaml==6.0 && "
        """Rscript -e 'remotes::install_version("lme4", "1.1-35")'"""
    )
    written = packages.environment_files([*RECORDED, *others])
    assert written["environment.yml"].splitlines()[1:] == [
        "dependencies:",
        "  - numpy=2.1.0",
        "  - pip",
        "  - pip:",
        "      - pyyaml==6.0",
    ]


@pytest.mark.parametrize(
    ("script", "code", "here", "status"),
    [
        ("import yaml", 1, ["numpy 2.1.0"], "skipped"),
        ("import numpy.linalg", 0, ["pyyaml 6.0", "numpy 1.26.0"], "skipped"),
        ("import json", 0, [], "failed"),
        ("import numpy", 1, ["pyyaml 6.0", "numpy 2.1.0", "python 3.12.9"], "failed"),
    ],
)
def test_a_replay_is_skipped_only_if_a_lacking_package_can_be_the_cause(script, code, here, status):
    record = Record(1, "", "", commands.STEP, 1, {}, {}, {"out": "a"}, {}, {}, {}, "", "", ())
    record = replace(record, environment={commands.SOFTWARE: RECORDED})
    nothing = {"variables": {}, "not_compared": [], "folders": [], "executable": []}
    command = Command(argv=["python", "-c", script], outputs=["out"], **nothing)
    [check] = audit.compare(record, command, Rerun(code, {"out": "b"}, "", here), {})
    assert check.status == status
