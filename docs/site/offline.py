"""An MkDocs hook that makes the search work when the manual is opened from disk.

A browser will not start a worker from a file, but it will from text that a script holds.
"""

import json
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

START_FROM_TEXT = """
if (location.protocol === "file:") {
  const FileWorker = Worker;
  window.Worker = function () {
    return new FileWorker(URL.createObjectURL(new Blob([%s])));
  };
}
"""


def on_post_build(config: MkDocsConfig) -> None:
    scripts = Path(config.site_dir, "assets/javascripts")
    [worker] = scripts.glob("workers/search.*.js")
    script = START_FROM_TEXT % json.dumps(worker.read_text("utf-8"))
    # Under this name, the theme takes it in place of the script that it would fetch from the web.
    (scripts / "iframe-worker.js").write_text(script, "utf-8")
