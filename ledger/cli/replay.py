from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@options.release_option
@click.option("--responses", metavar="FILE", help="One model's answers. [default: all archived]")
@click.option("--output-dir", metavar="DIR", required=True, help="A new folder, or one to resume.")
@options.acknowledge_option
@click.option("--dry-run", is_flag=True, help="Say what would run, and how.")
@click.option(
    "--cell-seconds", type=int, default=10, show_default=True, help="CPU time for each program."
)
@click.option(
    "--timeout-seconds", type=float, default=3600, show_default=True, help="Time for each model."
)
@click.option(
    "--sandbox",
    type=click.Choice(["bubblewrap", "docker", "podman"]),
    help="[default: LEDGER_SANDBOX, or the first that works]",
)
@click.option("--build-image", is_flag=True, help="First build the image, for Docker or Podman.")
@options.manifest_option
@options.worker_options
@options.ledger_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Run models' programs in a sandbox, and judge their circuits.

    Gives all five verdicts on each cell. For a release's own answers it shows each difference from
    the frozen verdicts, and exits 1 if there is one. Run it again to resume. Where there is a
    ledger, the replay is recorded in it.
    """
    return ledger.replay(**given)
