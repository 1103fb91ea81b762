"""Where the schemas and suites lie: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

SCHEMAS = _DATA / "schema"
MANIFESTS = _DATA / "manifests"
TEMPLATES = _PACKAGE / "release" / "templates"
