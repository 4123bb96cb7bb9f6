# EXTRA=gpu installs the GPU build of Paddle, and EXTRA=plain none: enough for the shipped models.
EXTRA ?= cpu
ifeq ($(EXTRA),plain)
PYTHON_VERSION := $(shell cat .python-version)
EXTRAS := dev
VENV ?= .venv-plain
else
# The last that Paddle's GPU build, paddle2onnx and PaddleSeg's NumPy 1 exist for.
PYTHON_VERSION := 3.12
EXTRAS := $(EXTRA),dev
VENV ?= .venv
endif
PYTHON ?= PYENV_VERSION=$(PYTHON_VERSION) python$(PYTHON_VERSION)
BIN := $(VENV)/bin
READY := $(VENV)/.installed-$(EXTRA)

.PHONY: demo test lint benchmark acceptance setup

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

# The scripts that come with the test data, in tools/ beside it. They exit with 1 where a goal is missed.
acceptance: CHECKS = $(PADDLE_UAS_DATA)/../tools
acceptance: OUT = output/acceptance
acceptance: $(READY)
	@test -d "$(CHECKS)" || { echo "Set PADDLE_UAS_DATA to the test data."; exit 1; }
	$(BIN)/paddle-uas flight "$(PADDLE_UAS_DATA)/uas/flight/photos" -o $(OUT)/flight --overwrite
	-$(BIN)/python "$(CHECKS)/flight_case.py" $(OUT)/flight
	-for seed in 0 1 2; do \
		$(BIN)/python "$(CHECKS)/scene_cases.py" $(OUT)/scenes --seed $$seed --command "$(BIN)/paddle-uas correct"; \
		$(BIN)/python "$(CHECKS)/correction_cases.py" make $(OUT)/cases --seed $$seed; \
		$(BIN)/paddle-uas correct $(OUT)/cases/input -o $(OUT)/corrected --overwrite >/dev/null; \
		$(BIN)/python "$(CHECKS)/correction_cases.py" score $(OUT)/cases $(OUT)/corrected; \
	done

setup: $(READY)

$(READY): setup.py
	@$(PYTHON) -V | grep -q ' $(PYTHON_VERSION)\.' || { \
		echo "This needs Python $(PYTHON_VERSION). Install it (uv python install $(PYTHON_VERSION)), or name it with PYTHON=."; exit 1; }
	@for other in $(filter-out $@,$(wildcard $(VENV)/.installed-*)); do \
		echo "$(VENV) holds another build of Paddle, and they overwrite each other. Add VENV=.venv-$(EXTRA)"; exit 1; done
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -e ".[$(EXTRAS)]"
	@$(BIN)/python -c 'import cv2' || { echo "OpenCV needs system libraries. On Debian or Ubuntu: sudo apt install libgl1 libglib2.0-0"; exit 1; }
	touch $@
