# Each target makes or completes the environment in .venv on first use.
PYTHON ?= python3
VENV := .venv
CONSTRAINTS := constraints.txt
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint $(CONSTRAINTS)
# pip would compile on one core, and the libraries' own tests too.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/tests/' $(VENV)/lib engine policies tui || true
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu
# Succeeds if pip's environment variables or configuration files name a source of packages.
HAS_CUSTOM_INDEX = PIP_QUIET=0 $(BIN)/python -m pip config list \
	| grep -Eiv "='(0|false|no|off)?'$$" \
	| grep -Eq '^(global|install|:env:)\.(index-url|extra-index-url|find-links|no-index)='

.PHONY: run test test-lowest lint bench snapshots screenshots

run: $(VENV)/app.done
	@$(BIN)/rlbook-tui

test: $(VENV)/dev.done
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The tests again, in an environment with the lowest version that pyproject.toml allows of each
# dependency.
test-lowest: build/lowest.txt
	$(MAKE) test VENV=build/lowest CONSTRAINTS=$<

build/lowest.txt: pyproject.toml
	@mkdir -p build
	sed -nE 's/.*"([a-z-]+)>=([0-9.]+),<.*/\1==\2/p' $< > $@

lint: $(VENV)/dev.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench.done
	$(BIN)/python -m benchmarks $(ONLY)

snapshots: $(VENV)/dev.done
	$(BIN)/pytest tests/tui/test_snapshots.py --snapshot-update

screenshots: $(VENV)/dev.done
	$(BIN)/python -m scripts.screenshots

# On Linux, PyPI's torch depends on several GB of GPU libraries, so the CPU build is installed
# first. --no-deps leaves every other package to PyPI.
$(VENV)/app.done: pyproject.toml $(CONSTRAINTS)
	$(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV), once. Most of the wait is torch."
	@if [ "$$(uname -s)" = Linux ] && ! { $(HAS_CUSTOM_INDEX); }; then \
		$(INSTALL) --no-deps --index-url $(TORCH_CPU_INDEX) torch \
		|| echo "The CPU build of torch is unavailable; installing PyPI's larger build."; \
	fi
	$(INSTALL) --editable .
	@$(COMPILE)
	@touch $@

$(VENV)/dev.done: $(VENV)/app.done
	$(INSTALL) --upgrade pip
	$(INSTALL) --editable ".[pettingzoo]" --group dev
	@$(COMPILE)
	@touch $@

$(VENV)/bench.done: $(VENV)/dev.done
	$(INSTALL) --group bench
	@$(COMPILE)
	@touch $@
