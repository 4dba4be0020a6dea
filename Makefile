PYTHON ?= python3
# Installed only where there is no torch yet.
TORCH ?= torch==2.13.0
# A bag or a folder of clips for the demo; without one it shows simulated walkers.
RECORDING ?=

BIN := .venv/bin

.PHONY: setup test demo

setup: .venv/ready

.venv/ready: setup.py $(wildcard scripts/*.sh)
	bash scripts/setup.sh '$(PYTHON)' '$(TORCH)'
	touch $@

# A sourced ROS brings pytest plug-ins that need the older pytest it was released with.
test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest

demo: setup
	$(BIN)/hpttp demo $(if $(RECORDING),"$(RECORDING)")
