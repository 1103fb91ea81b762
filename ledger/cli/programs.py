"""The commands for programs that models wrote: run-model, replay, evaluate and compare."""

from typing import Any

import click

import ledger
from ledger.cli import options
from ledger.cli.options import flag, number

_output_dir = click.option(
    "--output-dir", metavar="DIR", required=True, help="Write to this new folder, or resume in it."
)
_benchmark = click.option(
    "--benchmark", metavar="FILE", help="Use this file of tasks, or an imported one, not a release."
)
_evaluations = click.option(
    "--evaluations", metavar="FILE", required=True, help="Read these verdicts, which replay wrote."
)


@options.command()
@_output_dir
@click.option("--provider", required=True, help="Name a preset, such as openai, or your own.")
@click.option("--model", required=True, help="Ask this model, named as the provider names it.")
@flag("--acknowledge-third-party-prompt-export", "Allow the prompts to be sent to the provider.")
@flag("--dry-run", "Say what would be sent, without reading the API key.")
@click.option("--base-url", metavar="URL", help="Send requests to URL/chat/completions.")
@flag("--allow-insecure-http", "Allow plain HTTP beyond this machine.")
@click.option("--api-key-env", metavar="NAME", help="Read the API key from this variable.")
@click.option("--api-key-file", metavar="FILE", help="Read the API key from this file.")
@flag("--no-auth", "Send no API key.")
@_benchmark
@number("--samples", 1, "Ask for this many answers to each task of --benchmark.")
@click.option("--prompt-path", metavar="FILE", help="Send these prompts instead of the release's.")
@click.option("--prompt-id", "prompt_ids", metavar="ID", multiple=True, help="Ask just this one.")
@click.option("--limit", metavar="N", type=int, help="Use only the first N prompts.")
@click.option("--max-new", metavar="N", type=int, help="Send N prompts now, and leave the rest.")
@number("--max-output-tokens", 2048, "Limit each answer to this many tokens.")
@click.option(
    "--max-output-field",
    type=click.Choice(["max_tokens", "max_completion_tokens"]),
    default="max_tokens",
    help="Send the limit on tokens under this name.",
)
@number("--temperature", 0.0, "Ask the model to sample at this temperature.")
@flag("--omit-temperature", "Send no temperature, for a model that refuses one.")
@number("--top-p", 1.0, "Ask the model to sample from this top share of the probability.")
@flag("--omit-top-p", "Send no top_p, for a model that refuses one.")
@click.option("--seed", type=int, help="Ask the model to sample with this random seed.")
@click.option("--extra-body-json", metavar="FILE", help="Add this file's fields to each request.")
@number("--timeout-seconds", 120.0, "Give up on an attempt after this long.")
@number("--max-retries", 2, "Try again this many times after a fault that may pass.")
@number("--retry-backoff-seconds", 1.0, "Wait this long before a retry, and double it each time.")
@number("--sleep-seconds", 0.0, "Wait this long between requests.")
@number("--concurrency", 1, "Send up to this many requests at once.")
@click.option("--run-id", help="Give the run this name. [default: live-PROVIDER-MODEL-TIME]")
@flag("--resume", "Go on with the run that is in the output folder.")
@flag("--retry-errors", "Also send again the prompts on which the provider failed.")
@flag("--retry-uncertain", "Also send again the prompts that were in flight at an interruption.")
@flag("--quiet", "Show no progress.")
@options.manifest
@options.release
@options.writing
def run_model(omit_temperature: bool, omit_top_p: bool, **given: Any) -> Any:
    """Ask a model to answer a benchmark's prompts.

    This works with any OpenAI-compatible endpoint, and keeps every attempt and reply. It runs no
    answer: ledger replay does that. It exits with 1 if a prompt failed or the provider stopped it.
    """
    if omit_temperature:
        given["temperature"] = None
    if omit_top_p:
        given["top_p"] = None
    return ledger.run_model(**given)


@options.command()
@click.option("--responses", metavar="FILE", help="Run these answers instead of the release's own.")
@_benchmark
@click.option(
    "--python",
    metavar="PATH",
    help="Run unit tests in this interpreter or environment. [default: the one that runs ledger]",
)
@_output_dir
@options.acknowledge
@flag("--dry-run", "Say what would run, and how.")
@click.option(
    "--rules",
    type=click.Choice(["published", "tolerant"]),
    help="Read answers by the benchmark's rules, or as a person would. "
    "[default: published for a release, tolerant for --benchmark]",
)
@number("--cell-seconds", 10, "Allow each program this much CPU time.")
@number("--timeout-seconds", 3600, "Allow each model's programs this much time in all.", type=float)
@click.option(
    "--sandbox",
    type=click.Choice(["bubblewrap", "docker", "podman"]),
    help="Use this sandbox. [default: LEDGER_SANDBOX, or the first that works]",
)
@flag("--build-image", "First build the image that Docker or Podman needs.")
@options.manifest
@options.workers
@options.release
@options.writing
def replay(**given: Any) -> Any:
    """Run models' programs in a sandbox, and judge them.

    Each cell, which is one model's answer to one prompt, gets six verdicts. For a release's own
    answers, this shows each difference from the published verdicts, and exits with 1 if there is
    one. Answers to --benchmark FILE are judged by its unit tests or reference circuits, and give
    pass@k. Run it again to resume. If there is a ledger, the replay is recorded in it.
    """
    return ledger.replay(**given)


@options.command()
@_evaluations
@click.option(
    "--release-dir",
    metavar="PATH",
    help="Also count the prompts that this release marks as identifiable.",
)
@options.manifest
def evaluate(**given: Any) -> Any:
    """Summarise the verdicts on programs, in all and by model."""
    return ledger.evaluate(**given)


@options.command()
@_evaluations
@click.option(
    "--candidate-run-manifest",
    metavar="FILE",
    help="Read the description of the model's run from this file, which run-model wrote.",
)
@_benchmark
@click.option(
    "--baseline",
    "baselines",
    metavar="DIR",
    multiple=True,
    help="Compare with this replay of the same file of tasks. [default: the recorded ones]",
)
@flag("--allow-partial", "If the model answered only some prompts, compare on those alone.")
@number("--seed", 0, "Draw the bootstrap's random samples with this seed.")
@number("--resamples", 10_000, "Draw this many bootstrap samples for each interval.")
@options.manifest
@options.reading
def compare(**given: Any) -> Any:
    """Compare a model with published ones, or with other replays.

    Each difference comes with a confidence interval, from a paired bootstrap over the prompts.
    """
    return ledger.compare(**given)
