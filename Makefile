PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.has-core
	rm -rf demo
	$(BIN)/python examples/compose.py demo/songs
	$(BIN)/corpus --db demo/corpus.db ingest demo/songs
	$(BIN)/corpus --db demo/corpus.db show "Harbour Lights.mid"
	$(BIN)/corpus --db demo/corpus.db stats coverage
	$(BIN)/corpus --db demo/corpus.db export --out demo/export

test: $(VENV)/.has-test
	$(BIN)/pytest -n 2 --dist worksteal

# import-linter and mypy do not follow pyproject's package-dir, so they read a tree of links laid
# out as installed.
lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/corpus
	ln -s "$(CURDIR)"/corpus/* $(foreach name,cli migrations workers,"$(CURDIR)/$(name)") build/typed/corpus
	cd build/typed && "$(abspath $(BIN))/lint-imports" ../../pyproject.toml --no-cache --no-logo
	cd build/typed && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p corpus

$(VENV)/.has-core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-core
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
