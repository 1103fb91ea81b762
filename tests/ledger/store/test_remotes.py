"""Buckets that answer 412 and 403."""

import os
from pathlib import Path

import pytest
from support import s3
from support.ledgers import assert_refused, flip, object_file
from support.study import POEM

import ledger
from ledger.disk.documents import sha256
from ledger.store.objects import place

BUCKET = "s3://lab/study"


@pytest.fixture
def server(study, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with s3.serving() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        ledger.push(BUCKET)
        Path("late.txt").write_text("late")
        ledger.add("late.txt")
        running.requests = 0
        yield running


def test_a_server_that_takes_only_unquoted_tags(server):
    server.conditions = "unquoted"
    assert ledger.push(BUCKET).facts["records"] == 1
    assert ledger.pull(BUCKET, ledger="copy").facts["records"] == 6


@pytest.mark.parametrize("url", [BUCKET, "s3://lab/new"])
def test_a_push_that_always_gets_412_stops_at_once(server, cli, url):
    server.conditions = "refused"
    assert_refused(cli("push", url), 1, "conditional writes")
    assert server.requests < 30
    assert ledger.pull(BUCKET, ledger="copy").facts["records"] == 5


@pytest.mark.parametrize("over_http", [False, True])
def test_403_is_not_taken_for_absent(server, cli, over_http):
    url = f"{server.url}/lab/study" if over_http else BUCKET
    server.may_list = False
    assert ledger.pull(url, ledger="copy").facts["records"] == 5
    flip(object_file("copy", POEM))
    for name in (place(sha256(POEM)), *(n[6:] for n in server.objects if "/logs/" in n)):
        server.forbidden = {f"study/{name}"}
        assert_refused(cli("pull", url, "--ledger", "copy"), 1, "answered 403")
