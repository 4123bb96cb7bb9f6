# EXTRA=gpu installs the GPU build of Paddle. PYTHON must be 3.10 to 3.12.
EXTRA ?= cpu
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed-$(EXTRA)

.PHONY: demo test lint benchmark setup

demo: $(READY)
	$(BIN)/paddle-uas demo

test: $(READY)
	$(BIN)/python -m pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(READY)
	$(BIN)/python tools/benchmark.py

setup: $(READY)

$(READY): setup.py
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 10) <= sys.version_info[:2] <= (3, 12) else "Training needs Python 3.10 to 3.12. Try: make PYTHON=python3.12")'
	@for other in $(filter-out $@,$(wildcard $(VENV)/.installed-*)); do \
		echo "$(VENV) holds the other build of Paddle, and the two overwrite each other. Add VENV=.venv-$(EXTRA)"; exit 1; done
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -e ".[$(EXTRA),dev]"
	@$(BIN)/python -c 'import cv2' || { echo "OpenCV needs system libraries. On Debian or Ubuntu: sudo apt install libgl1 libglib2.0-0"; exit 1; }
	touch $@
