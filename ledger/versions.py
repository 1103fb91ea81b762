"""The versions of the package and its formats, which every JSON report states."""

from dataclasses import dataclass

PACKAGE = "0.2.0"
FORMAT = 1
"""The version of the ledger, snapshot and proof formats. A newer one is refused."""


@dataclass(frozen=True)
class Versions:
    """The version of each part that made a report. A part that played no role is None."""

    run_type: str = "ledger"
    benchmark_release: str | None = None
    evaluator_version: str | None = None
    predicate_version: str | None = None
    container: str | None = None
    package_version: str = PACKAGE
    schema_version: str = "1.0.0"
    artifact_manifest_version: str = "1.0.0"
