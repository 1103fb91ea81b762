"""Runs the examples of a page of the docs, in order, in one folder.

A block with title="NAME" is written to that file. `sh` blocks run in bash and must succeed, and
`python` blocks run as one script. `shell` blocks need something that a test lacks, and do not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.M | re.S)


def blocks(page):
    return _BLOCK.findall((ROOT / page).read_text())


def run_page(page, folder):
    """Gives all that the examples printed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = os.environ | {"PATH": path, "XDG_CONFIG_HOME": str(folder / "configuration")}
    printed, script = "", ""
    for language, title, text in [*blocks(page), ("end", "", "")]:
        if title:
            (folder / title).parent.mkdir(parents=True, exist_ok=True)
            (folder / title).write_text(text)
        elif language == "python":
            script += text
        elif language == "sh" or (language == "end" and script):
            command = ["bash", "-ec", text] if text else [sys.executable, "-c", script]
            done = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{text or script}\n{done.stdout}\n{done.stderr}"
            printed += done.stdout
    return printed
