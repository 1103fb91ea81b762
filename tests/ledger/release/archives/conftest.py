import contextlib
import shutil
from pathlib import Path

import pytest
from support import toy
from support.archives import CITATION

import ledger


@pytest.fixture(scope="session")
def built_archive(frozen_study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (folder / "CITATION.cff").write_text(CITATION)
    with toy.installed(), contextlib.chdir(folder):
        ledger.archive(frozen_study[0] / "release", out="release.zip")
    return folder


@pytest.fixture
def archive(built_archive, study):
    """release.zip, beside the study that it holds and its CITATION.cff."""
    shutil.copytree(built_archive, ".", dirs_exist_ok=True)
    return Path("release.zip")
