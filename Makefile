PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)-lowest
READY := $(VENV)/.ready
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -rsfE

.PHONY: setup verify test test-lowest test-slow test-crashes lint docs manifest

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'ledger needs Python 3.11 or newer')"
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

verify: $(READY)
	$(BIN)/ledger verify . --full
	$(BIN)/ledger reproduce --release-dir .

test: $(READY)
	$(PYTEST)

# The tests again, on the lowest version of each dependency that pyproject.toml allows.
test-lowest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --all-extras \
		pyproject.toml > $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --compile-bytecode \
		-r $(LOWEST)/lowest.txt --group dev -e .
	$(subst $(BIN),$(LOWEST)/bin,$(PYTEST))

test-slow: $(READY)
	$(PYTEST) -m slow

# Every fault at every file system call, where test-slow takes a sample.
test-crashes: $(READY)
	for scenario in first-add add run freeze rebase steps status retract reinstate submit revoke tree; do \
		OMP_NUM_THREADS=1 $(BIN)/python tests/support/crashes.py $$scenario || exit 1; done

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python docs/make_commands.py > docs/commands.md
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict --quiet

# After a change under manifests/, schema/ or snapshots/.
manifest: $(READY)
	$(BIN)/python -c "import pathlib, ledger.release.manifest; ledger.release.manifest.write(pathlib.Path())"
