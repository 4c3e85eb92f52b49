PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo demo-gitea test lint test-slow test-proofs test-outside pairs mutation simulation soak bench

demo: $(INSTALLED)
	@$(BIN)/loop run --demo

demo-gitea: $(INSTALLED) .tools/gitea/installed
	@$(BIN)/python -m tests.support.gitea.demo

test: $(INSTALLED)-dev
	$(BIN)/pytest -q -n auto

test-slow: $(INSTALLED)-dev
	$(BIN)/pytest -q -n auto -m 'slow and not outside'

test-proofs: $(INSTALLED)-dev
	$(BIN)/pytest -q -n auto -m proof

lint: $(INSTALLED)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check engine tests
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/loop docs --check

# Real agent programs, a real Gitea and Temporal, GitHub's published schemas, an independent GitHub emulator, a browser and systemd's verifier.
test-outside: $(INSTALLED)-dev .tools/installed .tools/gitea/installed .tools/temporal/installed
	$(BIN)/pytest -q -n auto -m outside

pairs: $(INSTALLED)-dev
	$(BIN)/python -m tests.recipes.pairs

mutation: $(INSTALLED)-dev
	$(BIN)/python -m tests.mutation

simulation: $(INSTALLED)-dev
	$(BIN)/python -m tests.simulation delivery 10000
	$(BIN)/python -m tests.simulation publishing 200

soak: $(INSTALLED)-dev .tools/temporal/installed
	$(BIN)/python -m tests.simulation.soak
	$(BIN)/python -m tests.simulation.soak_publishing here
	$(BIN)/python -m tests.simulation.soak_publishing workers

bench: $(INSTALLED)-dev .tools/peer/installed .tools/gitea/installed .tools/temporal/installed
	PEER_EXECUTABLE=.tools/peer/bin/the-loop $(BIN)/python -m tests.benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(INSTALLED)-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ $(INSTALLED)

.tools/installed: tests/outside/install.sh
	sh tests/outside/install.sh .tools
	@touch $@

.tools/gitea/installed: PACKAGE := gitea=1.25.5
.tools/temporal/installed: PACKAGE := temporalio-cli=1.7.0
.tools/gitea/installed .tools/temporal/installed:
	@command -v micromamba >/dev/null || { echo "$(PACKAGE) comes from conda-forge, so install micromamba first." >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --channel conda-forge $(PACKAGE)
	@touch $@

.tools/peer/installed: | $(INSTALLED)-dev
	$(PYTHON) -m venv .tools/peer
	.tools/peer/bin/pip install --quiet the-loopy-one==20.10.2
	$(BIN)/pip install --quiet sismic
	@touch $@
