site_name: ledger
site_description: A ledger in which every scientific result carries its own proof
theme:
  name: material
  font: false
  features: [navigation.sections, toc.integrate, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
plugins: [offline, search]
hooks: [docs/site/offline.py]
extra:
  generator: false
  polyfills: [assets/javascripts/iframe-worker.js]
extra_css: [site/manual.css]
exclude_docs: |
  *.py
  __pycache__/
markdown_extensions: [pymdownx.superfences, pymdownx.highlight]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - For authors:
      - own-analysis.md
      - recording.md
      - pipelines.md
      - numbers.md
      - reading-tables.md
      - printing.md
      - manuscripts.md
      - archiving.md
      - sharing.md
  - For reviewers:
      - reviewing.md
      - standing.md
      - trust.md
      - report.md
      - platforms.md
  - For chemists:
      - vqe.md
      - compact.md
      - own-molecule.md
      - own-circuit.md
      - bounds.md
      - measured.md
      - scoring.md
      - qencode.md
      - vqe-verification.md
      - vqe-speed.md
  - For benchmark keepers:
      - own-benchmark.md
      - programs.md
      - equivalence.md
      - run-model.md
      - sandbox.md
  - For contributors:
      - architecture.md
      - extending.md
      - format.md
      - vqe-format.md
      - storage.md
  - Reference:
      - commands.md
      - api.md
      - tables.md
      - limits.md
      - glossary.md
