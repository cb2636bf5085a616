PYTHON ?= python3
PORT ?= 8080
SPARK_VENV ?= $(CURDIR)/.venv/spark
KUBE_PREFIX ?= $(CURDIR)/.venv/kubernetes
STORES_PREFIX ?= $(CURDIR)/.venv/stores
BIN := .venv/bin
BENCH_DIR := $(CURDIR)/.venv/bench
BENCH_TRADEWIND ?= $(BENCH_DIR)/tradewind
BENCH_AIRFLOW ?= $(BENCH_DIR)/airflow
BENCH_PEERS ?= $(BENCH_DIR)
BENCH_RESULTS ?= $(BENCH_DIR)/results.jsonl
BENCH_ENGINES ?= airflow tradewind sqlite reuse prefect dbos dagster

.PHONY: run test test-providers test-spark test-ingest test-kubernetes test-logs bench lint pins

# Its database and logs go to .home, so an installation in ~/tradewind is left alone.
run: .venv/installed
	TRADEWIND_HOME="$(CURDIR)/.home" \
	TRADEWIND__CORE__DAGS_FOLDER="$(CURDIR)/examples" \
	TRADEWIND__CORE__DAGS_ARE_PAUSED_AT_CREATION=False \
	$(BIN)/tradewind standalone --port $(PORT)

# The tests of the services often wait, so there are two more processes than there are cores.
test: .venv/installed
	$(BIN)/pytest -q -n $$(($$(getconf _NPROCESSORS_ONLN) + 2)) --dist worksteal $(PYTEST_ARGS)

# In an environment of their own, as the providers bring some 300 packages.
test-providers: .venv/installed
	tests/providers/run tests/providers $(PYTEST_ARGS)

# These two need a JDK, 17 or later. SPARK_VENV may name any environment that has pyspark.
test-spark: .venv/installed $(SPARK_VENV)/bin/spark-submit
	SPARK_VENV="$(SPARK_VENV)" $(BIN)/pytest -q tests/spark_cluster $(PYTEST_ARGS)

test-ingest: .venv/installed $(SPARK_VENV)/bin/spark-submit
	SPARK_VENV="$(SPARK_VENV)" tests/providers/run tests/providers/test_trade_ingest.py $(PYTEST_ARGS)

# Needs micromamba, unless KUBE_PREFIX names a folder whose bin/ has kube-apiserver, etcd and helm.
test-kubernetes: .venv/installed $(KUBE_PREFIX)/bin/kube-apiserver
	KUBE_PREFIX="$(KUBE_PREFIX)" $(BIN)/pytest -q tests/cluster $(PYTEST_ARGS)

# Needs micromamba, unless STORES_PREFIX names a folder whose bin/ has weed and opensearch.
test-logs: .venv/installed $(STORES_PREFIX)/bin/weed
	STORES_PREFIX="$(STORES_PREFIX)" $(BIN)/pytest -q tests/log_stores $(PYTEST_ARGS)

# Needs PostgreSQL's programs. It builds the environments of BENCH_ENGINES, but for those that
# BENCH_TRADEWIND, BENCH_AIRFLOW and BENCH_PEERS name. See benchmarks/README.md.
bench_venvs = $(if $(filter tradewind sqlite reuse,$(BENCH_ENGINES)),$(BENCH_TRADEWIND)) \
	$(if $(filter airflow,$(BENCH_ENGINES)),$(BENCH_AIRFLOW)) \
	$(addprefix $(BENCH_PEERS)/,$(filter prefect dbos dagster,$(BENCH_ENGINES)))

bench: $(addsuffix /installed,$(filter $(BENCH_DIR)/%,$(bench_venvs)))
	$(PYTHON) benchmarks/table "$(BENCH_RESULTS)" --engines $(BENCH_ENGINES) \
		--tradewind "$(BENCH_TRADEWIND)" --airflow "$(BENCH_AIRFLOW)" --peers "$(BENCH_PEERS)" \
		$(if $(BENCH_ROWS),--rows $(BENCH_ROWS)) $(if $(BENCH_LIMIT),--limit $(BENCH_LIMIT)) $(BENCH_ARGS)

lint: .venv/installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins:
	uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

# Airflow 2's client has the same package name as Airflow 3's, so it gets a folder of its own.
.venv/installed: pyproject.toml constraints.txt tests/api/requirements-client-2.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --disable-pip-version-check --no-compile -c constraints.txt -e '.[dev]'
	rm -rf .venv/client-2
	$(BIN)/python -m pip install -q --disable-pip-version-check --no-deps --target .venv/client-2 \
		-r tests/api/requirements-client-2.txt
	touch $@

# As users install it: from a wheel, which pip builds, and with its bytecode compiled.
$(BENCH_DIR)/tradewind/installed: pyproject.toml constraints.txt benchmarks/pins/tradewind.txt \
		$(shell find src -type f -not -name '*.pyc')
	$(PYTHON) -m venv "$(@D)"
	"$(@D)/bin/python" -m pip install -q --disable-pip-version-check --compile -c constraints.txt \
		-r benchmarks/pins/tradewind.txt '.[postgres]'
	touch $@

$(BENCH_DIR)/%/installed: benchmarks/pins/%.txt
	$(PYTHON) -m venv --clear "$(@D)"
	"$(@D)/bin/python" -m pip install -q --disable-pip-version-check --compile --no-deps -r $<
	touch $@

$(SPARK_VENV)/bin/spark-submit:
	$(PYTHON) -m venv "$(SPARK_VENV)"
	"$(SPARK_VENV)/bin/python" -m pip install -q --disable-pip-version-check \
		-r tests/spark_cluster/requirements.txt

$(KUBE_PREFIX)/bin/kube-apiserver:
	micromamba create -q -y -p "$(KUBE_PREFIX)" --override-channels -c conda-forge \
		kubernetes-server=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0

$(STORES_PREFIX)/bin/weed:
	micromamba create -q -y -p "$(STORES_PREFIX)" --override-channels -c conda-forge \
		seaweedfs=4.18 opensearch=3.5.0
