# Each target makes or completes the environment in .venv on first use.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# pip would compile on one core, and the libraries' own tests too.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib engine policies tui || true
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu
# Succeeds if pip's environment variables or configuration files name a source of packages.
HAS_CUSTOM_INDEX = PIP_QUIET=0 $(BIN)/python -m pip config list \
	| grep -Eiv "='(0|false|no|off)?'$$" \
	| grep -Eq '^(global|install|:env:)\.(index-url|extra-index-url|find-links|no-index)='

.PHONY: run test lint bench snapshots screenshots

run: .venv/app.done
	@$(BIN)/rlbook-tui

test: .venv/dev.done
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/dev.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench.done
	$(BIN)/python -m benchmarks $(ONLY)

snapshots: .venv/dev.done
	$(BIN)/pytest tests/tui/test_snapshots.py --snapshot-update

screenshots: .venv/dev.done
	$(BIN)/python -m scripts.screenshots

# On Linux, PyPI's torch depends on several GB of GPU libraries, so the CPU build is installed
# first. --no-deps leaves every other package to PyPI.
.venv/app.done: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv, once. Most of the wait is torch."
	@if [ "$$(uname -s)" = Linux ] && ! { $(HAS_CUSTOM_INDEX); }; then \
		$(INSTALL) --no-deps --index-url $(TORCH_CPU_INDEX) torch \
		|| echo "The CPU build of torch is unavailable; installing PyPI's larger build."; \
	fi
	$(INSTALL) --editable .
	@$(COMPILE)
	@touch $@

.venv/dev.done: .venv/app.done
	$(INSTALL) --upgrade pip
	$(INSTALL) --editable ".[pettingzoo]" --group dev
	@$(COMPILE)
	@touch $@

.venv/bench.done: .venv/dev.done
	$(INSTALL) --group bench
	@$(COMPILE)
	@touch $@
