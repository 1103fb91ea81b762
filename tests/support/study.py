"""A small study, made once and copied for each test: two files, a claim on each, a release."""

import contextlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import toy

import ledger

POEM, NOTES = b"one\ntwo\nthree\n", b"alone\n"


@dataclass
class Study:
    poem: str
    notes: str
    ledger = Path(".ledger")
    release = Path("release")


@pytest.fixture(scope="session")
def frozen_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with toy.installed(), contextlib.chdir(folder):
        Path("poem.txt").write_bytes(POEM)
        Path("notes.txt").write_bytes(NOTES)
        ledger.add("poem.txt", "notes.txt")
        ids = toy.record_count("poem.txt"), toy.record_count("notes.txt")
        ledger.freeze(out="release")
        ledger.export_key(out="author.pub")
    return folder, ids


@pytest.fixture
def study(frozen_study, tmp_path, monkeypatch):
    shutil.copytree(frozen_study[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    with toy.installed():
        yield Study(*frozen_study[1])


@pytest.fixture
def new_key(tmp_path_factory):
    """Makes a key that is in nobody's key folder, and gives its private and public files."""
    from ledger.signing import keyfiles
    from ledger.signing.keys import SigningKey

    def make():
        path, key = tmp_path_factory.mktemp("key") / "key", SigningKey()
        path.write_bytes(keyfiles.private_bytes(key, None))
        path.with_suffix(".pub").write_text(key.public.openssh)
        return path, path.with_suffix(".pub")

    return make
