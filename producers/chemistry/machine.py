"""Describes the numerical libraries of this machine, so that a record can state them."""

from collections.abc import Iterable
from importlib import metadata

from threadpoolctl import threadpool_info

from ledger.runtime import environment

LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "pyscf")


def installed(distributions: Iterable[str]) -> dict[str, str | None]:
    """Return the version of each named distribution, or None where it is not installed."""
    return {name: _version(name) for name in distributions}


def describe(*, also: Iterable[str] = ()) -> dict[str, str]:
    """Describe this process. Call it after the work, since only a loaded BLAS can be asked."""
    kernels = {
        " ".join(str(pool.get(key)) for key in ("internal_api", "version", "architecture"))
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    versions = installed([*LIBRARIES, *also])
    known = {name: version for name, version in versions.items() if version}
    return known | environment.describe() | {"blas": "; ".join(sorted(kernels))}


def _version(distribution: str) -> str | None:
    if distribution == "python":
        return environment.describe()["python"]
    return next((found.version for found in metadata.distributions(name=distribution)), None)
