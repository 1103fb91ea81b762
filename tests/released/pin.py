"""Write the JSON files of this folder from the `ledger` that is first on the path.

The present files describe commit fbb9c6d. Write them again only at a release, and never to make a
failing test pass:

    PYTHONPATH=RELEASED_CHECKOUT:tests python -m released.pin
"""

import contextlib
import json
import os
import tempfile

from released import interface, scenarios

import ledger
from ledger.cli import group


def write(name, data):
    """Write a mapping with one line for each entry, so that a change is easy to review."""
    lines = [f" {json.dumps(key)}: {json.dumps(data[key])}" for key in sorted(data)]
    (interface.HERE / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def in_new_folder(function, *arguments):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["XDG_CONFIG_HOME"] = f"{folder}/configuration"
        return function(*arguments)


def table_names():
    """Read the names of the tables from the refusal of a query on an unknown one."""
    ledger.init()
    try:
        ledger.query("SELECT * FROM no_such_table")
    except ledger.UsageError as error:
        return str(error).rpartition("the tables are ")[2].rstrip(").").split(", ")


def main():
    print(f"Pinning {ledger.__file__}")
    for name in [name for name in os.environ if name.startswith("LEDGER_")]:
        del os.environ[name]
    names = interface.defined_names()
    write("names", names)
    write("signatures", interface.signatures(names))
    write("commands", interface.commands(group))
    write("imported", in_new_folder(scenarios.imported))
    write("tables", in_new_folder(scenarios.columns, in_new_folder(table_names)))
    for name in scenarios.SCENARIOS:
        write(f"reports-{name}", in_new_folder(scenarios.reports, name))


if __name__ == "__main__":
    main()
