"""What a record says of the numerical libraries that made it."""

from collections.abc import Iterable
from importlib import metadata
from typing import Any

from ledger.runtime import environment

LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "pyscf")


def installed(distributions: Iterable[str]) -> dict[str, str | None]:
    return {name: _version(name) for name in distributions}


def describe(*, also: Iterable[str] = ()) -> dict[str, Any]:
    """Of this process. Call it after the work: only loaded BLAS libraries can be asked."""
    from threadpoolctl import threadpool_info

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
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
