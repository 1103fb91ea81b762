"""A real Dask scheduler and two workers on loopback, which share no folder with the client."""

import contextlib
import os
import sys

import pytest
from support.ledgers import assert_refused
from support.servers import free_ports, running, wait_until

import ledger

pytestmark = pytest.mark.slow
DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def cluster(tmp_path_factory):
    port, status = free_ports(2)
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            home = tmp_path_factory.mktemp("node")
            variables = os.environ | {"XDG_CONFIG_HOME": str(home / "configuration")}
            process = stack.enter_context(
                running([*DASK, *arguments, *local], cwd=home, env=variables)
            )
            return process, home

        start("scheduler", "--port", port, "--dashboard-address", f"127.0.0.1:{status}")
        options = ["--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
        yield address, [start("worker", address, *options) for _ in range(2)]


def circuits(report):
    return {entry["id"]: entry["circuit_sha256"] for entry in report.to_dict()["entries"]}


def test_a_suite_survives_a_killed_worker_with_the_digests_of_a_local_run(cluster, cli):
    from concurrent.futures import ThreadPoolExecutor

    from distributed import Client

    address, workers = cluster
    with (
        Client(address, timeout=120, set_as_default=False) as watcher,
        ThreadPoolExecutor(1) as pool,
    ):
        watcher.wait_for_workers(2)
        remote = pool.submit(ledger.run, "vqe-small", scheduler=address, ledger="remote")
        wait_until(lambda: remote.done() or all(watcher.processing().values()))
        assert not remote.done(), remote.exception()
        workers[0][0].kill()
        made = circuits(remote.result())
        assert len(watcher.nthreads()) == 1
    assert len(made) == 45
    assert made == circuits(ledger.run("vqe-small", jobs=1, ledger="local"))
    assert ledger.verify("remote", mode="strict", scheduler=address).passed
    assert [list(home.iterdir()) for _, home in workers] == [[], []]


def test_a_scheduler_that_does_not_answer(cli):
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    assert_refused(cli("run", "vqe-small", "--scheduler", address), 2, "no Dask scheduler")


@pytest.mark.parametrize("lacking", ["scheduler", "worker"])
def test_a_process_without_our_package_is_named(cli, tmp_path, lacking):
    [port] = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    hiding = "import sys; sys.modules['ledger'] = None; import dask.__main__ as d; d.main()"
    dask = {"scheduler": DASK, "worker": DASK, lacking: [sys.executable, "-c", hiding]}
    with (
        running([*dask["scheduler"], "scheduler", "--port", port, *local], cwd=tmp_path),
        running([*dask["worker"], "worker", address, "--no-nanny", *local], cwd=tmp_path),
    ):
        from distributed import Client

        with Client(address, timeout=120, set_as_default=False) as watcher:
            watcher.wait_for_workers(1)
        done = cli("run", "--molecule", "H2", "--scheduler", address)
    assert done.exit_code == 3
    assert f"Dask {lacking} cannot load ledger" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
