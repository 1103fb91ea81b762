"""Files against their manifest: each is missing, else of the wrong size or digest, else good."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ledger.disk import documents
from ledger.disk.files import Hashed
from ledger.release.manifest import Found, Listing


@dataclass
class Comparison:
    missing: list[str] = field(default_factory=list)
    size_mismatches: list[str] = field(default_factory=list)
    hash_mismatches: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)


def compare(
    listing: Listing,
    found: Mapping[str, Found],
    hashed: Mapping[str, Hashed | OSError],
    read: Callable[[str], bytes],
) -> Comparison:
    """`read` is called only for a small file that differs, to tell whether line ends are why."""
    outcome = Comparison()
    for path, expected in listing.items():
        actual = hashed.get(path)
        if actual == expected:
            continue
        if actual is None or isinstance(actual, OSError):
            outcome.missing.append(path)
            fault = "is a link or a device, not a file" if path in found else "is missing"
            outcome.faults[path] = f"cannot be read: {actual.strerror}" if actual else fault
            continue
        if actual[1] != expected[1]:
            outcome.size_mismatches.append(path)
            fault = f"has {actual[1]:,} bytes, not {expected[1]:,}"
            if actual[1] <= documents.MAX_BYTES and _only_line_ends(read(path), expected[0]):
                fault = (
                    "differs only in its line ends, which git may have converted: "
                    "put `* -text` in .gitattributes and check out again"
                )
        else:
            outcome.hash_mismatches.append(path)
            fault = f"has changed: its SHA-256 is {actual[0]}, not {expected[0]}"
        outcome.faults[path] = fault
    outcome.unlisted = sorted(found.keys() - listing.keys())
    outcome.faults |= dict.fromkeys(outcome.unlisted, "is not listed in the manifest")
    return outcome


def _only_line_ends(data: bytes, digest: str) -> bool:
    unix = data.replace(b"\r\n", b"\n")
    return digest in (documents.sha256(unix), documents.sha256(unix.replace(b"\n", b"\r\n")))
