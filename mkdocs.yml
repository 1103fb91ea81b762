site_name: ledger
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
markdown_extensions: [pymdownx.superfences, pymdownx.highlight]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - trust.md
  - Your results:
      - own-analysis.md
      - numbers.md
      - archiving.md
      - report.md
      - sharing.md
  - Quantum chemistry:
      - vqe.md
      - own-molecule.md
      - own-circuit.md
      - scoring.md
      - qencode.md
      - vqe-verification.md
      - vqe-speed.md
  - Quantum programs:
      - programs.md
      - sandbox.md
      - run-model.md
  - Reference:
      - glossary.md
      - commands.md
      - api.md
      - tables.md
      - format.md
      - vqe-format.md
      - storage.md
      - architecture.md
      - extending.md
