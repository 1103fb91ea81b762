"""An archive of the small study, and ways to take it apart."""

import zipfile
from pathlib import Path

CITATION = """\
cff-version: 1.2.0
message: Cite it.
title: Lines in two texts
version: 1.10
license: cc-by-4.0
keywords: [counting, no]
repository-code: https://example.org/lines
authors:
  - given-names: Josiah
    family-names: Carberry
    affiliation: Brown University
    orcid: https://orcid.org/0000-0002-1825-0097
  - name: The line counters
"""  # Carberry is ORCID's own fictitious example.


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, contents, compression=zipfile.ZIP_STORED):
    """`contents` is pairs of a name or a ZipInfo, and bytes."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in contents:
            archive.writestr(name, data)
    return Path(path)


def unpacked(path, folder="unpacked"):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
    [bag] = Path(folder).iterdir()
    return bag
