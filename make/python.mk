# The Python package, and the suites of both the C and the Python client.
PYTHON := "$$COMMJOB_TOOLS/python/bin/python"
PYTHON_PACKAGE := dist/inject/python/_commjob_autoload.py
PYTHON_SOURCES := comm-lib/python/pyproject.toml $(shell find comm-lib/python/src -name __pycache__ -prune -o -print)

dist $(LAYERS)/sidecar.tar: $(PYTHON_PACKAGE)
$(PYTHON_PACKAGE): $(PYTHON_SOURCES) $(C_LIBRARY) packaging/python | tools-wheel
	packaging/python "$(DIST)"

.PHONY: lint-python format-python
# Reading PyTorch's types takes most of mypy's time, so its cache is kept with the tools.
lint: lint-python
lint-python: tools-python
	@echo ruff and mypy
	@$(PYTHON) -m ruff format --quiet --diff
	@$(PYTHON) -m ruff check --quiet
	@$(PYTHON) -m mypy --config-file comm-lib/python/pyproject.toml --cache-dir "$$COMMJOB_TOOLS/mypy" --no-error-summary \
	  comm-lib/python/src examples/python

format: format-python
format-python: tools-python
	@$(PYTHON) -m ruff check --quiet --fix-only
	@$(PYTHON) -m ruff format --quiet

PYTEST := PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest -c comm-lib/python/pyproject.toml -p no:cacheprovider -rfEs

# Only root can install it; for others, its test says why it was skipped.
MUSL := $(shell [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && echo debian-musl)

.PHONY: clients
clients: dist tools-python tools-python-oldest $(MUSL) ## Run the suites of the C and Python clients; TEST=words picks some
	$(PYTEST) $(if $(TEST),-k '$(TEST)') comm-lib/python/tests

.PHONY: torch-suite
torch-suite: dist tools-python ## Run PyTorch's own backend suite on the commjob backend; TEST=pattern picks some
	dist/bin/commjob run --pods 3 --shared-memory 16Mi -- $(PYTHON) -B comm-lib/python/tests/programs/torch_suite.py '$(TEST)'

.PHONY: torch-frameworks bench-monitor
torch-frameworks: export COMMJOB_WARM_UP := false
torch-frameworks: dist tools-python tools-frameworks tools-torch-oldest tools-torch-refused ## Run Lightning, Accelerate, Trainer and older PyTorch releases; TEST=words picks some
	$(PYTEST) $(if $(TEST),-k '$(TEST)') comm-lib/python/tests/frameworks_suite.py

bench-monitor: dist tools-python ## Measure what the monitor thread costs a Gloo training step
	GLOO_SOCKET_IFNAME=lo COMMJOB_WARM_UP=false dist/bin/commjob run --pods 2 -- $(PYTHON) -B e2e/bench/monitor_cost.py

test-images: $(IMAGES)/python-example.tar
$(IMAGES)/python-example.tar: ENTRYPOINT := "python"
$(IMAGES)/python-example.tar: $(LAYERS)/python-example.tar
$(LAYERS)/python-example.tar: packaging/python-layer examples/python/regression.py toolchain/python-oldest.txt \
    | tools-images tools-python-oldest
	@mkdir -p $(@D)
	@packaging/python-layer $@
