from typing import Any

import click

import ledger
from ledger.cli import options


def _flag(name: str, meaning: str) -> options.Decorator:
    return click.option(name, is_flag=True, help=meaning)


def _number(name: str, default: float, meaning: str) -> options.Decorator:
    return click.option(name, default=default, show_default=True, help=meaning)


@click.command("run-model")
@options.release_option
@click.option("--output-dir", metavar="DIR", required=True, help="A new folder, or one to resume.")
@click.option("--provider", required=True, help="A preset, such as openai or local, or any name.")
@click.option("--model", required=True, help="As the provider names it.")
@_flag("--acknowledge-third-party-prompt-export", "Let the prompts go to the provider.")
@_flag("--dry-run", "Say what would be sent. Reads no key.")
@click.option("--base-url", metavar="URL", help="What comes before /chat/completions.")
@_flag("--allow-insecure-http", "Allow plain HTTP beyond this machine.")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds the API key.")
@click.option("--api-key-file", metavar="FILE", help="The file that holds the API key.")
@_flag("--no-auth", "Send no API key.")
@click.option("--prompt-path", metavar="FILE", help="Other prompts than the release's.")
@click.option("--prompt-id", "prompt_ids", metavar="ID", multiple=True, help="Only this prompt.")
@click.option("--limit", type=int, help="Only the first so many prompts.")
@click.option("--max-new", type=int, help="Ask so many now, and leave the rest pending.")
@_number("--max-output-tokens", 2048, "The longest answer.")
@click.option(
    "--max-output-field",
    type=click.Choice(["max_tokens", "max_completion_tokens"]),
    default="max_tokens",
    help="What the provider calls that limit.",
)
@_number("--temperature", 0.0, "Sent with each request.")
@_flag("--omit-temperature", "Send none.")
@_number("--top-p", 1.0, "Sent with each request.")
@_flag("--omit-top-p", "Send none.")
@click.option("--seed", type=int, help="Sent with each request.")
@click.option("--extra-body-json", metavar="FILE", help="More fields for each request.")
@_number("--timeout-seconds", 120.0, "For each attempt.")
@_number("--max-retries", 2, "Further attempts after a passing fault.")
@_number("--retry-backoff-seconds", 1.0, "The first wait, which then doubles.")
@_number("--sleep-seconds", 0.0, "Between requests.")
@_number("--concurrency", 1, "Requests in flight at once.")
@click.option("--run-id", help="[default: live-PROVIDER-MODEL-TIME]")
@_flag("--resume", "Go on with the run in the folder.")
@_flag("--retry-errors", "Also ask again where the provider failed.")
@_flag("--retry-uncertain", "Also ask again what was in flight at a kill.")
@_flag("--quiet", "Show no progress.")
@options.manifest_option
@options.ledger_option
@options.key_option
@options.prints_result
def command(omit_temperature: bool, omit_top_p: bool, **given: Any) -> Any:
    """Ask a model to answer a benchmark's prompts.

    Works with any OpenAI-compatible endpoint, and keeps every attempt and reply. No answer is run:
    ledger replay does that. Exits 1 if a prompt failed, or the provider stopped the run.
    """
    omitted = {"temperature": omit_temperature, "top_p": omit_top_p}
    given.update({name: None for name, omit in omitted.items() if omit})
    return ledger.run_model(**given)
