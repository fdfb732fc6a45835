# Every target installs what it needs: Debian packages (unless APT=no) and Python tools in .venv.
PRESET ?= release
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON ?= python3
APT ?= yes
# From version 22 on it skips system headers, and takes a third of the time.
CLANG_TIDY ?= clang-tidy-22
FUZZ_SECONDS ?= 600

BUILD := build/$(PRESET)
MARKOVA := $(BUILD)/markova
VENV := .venv/bin
# An extension built with sanitizers does not load into a plain interpreter.
WITH_PYTHON := $(if $(filter sanitizers races,$(PRESET)),OFF,ON)

LIBRARY_PACKAGES := libcli11-dev libeigen3-dev libsndfile1-dev libfast-float-dev libfmt-dev \
  libgmock-dev libgtest-dev libhwy-dev libre2-dev libtbb-dev libutf8proc-dev libxxhash-dev \
  nlohmann-json3-dev zlib1g-dev
BUILD_PACKAGES := g++ ccache cmake ninja-build $(LIBRARY_PACKAGES)
# Optional for the program, which then trains under mpirun.
TEST_PACKAGES := libopenmpi-dev openmpi-bin time
LINT_PACKAGES := clang-format $(CLANG_TIDY)
CPP_FILES = $(shell find include src python tests examples bench -name '*.cpp' -o -name '*.hpp' -o -name '*.h')

need = $(if $(filter no,$(APT)),,@tools/install_packages.sh $(1))

.PHONY: build packages configure configure-python install wheel test test-wheel test-arm test-full fuzz demo bench bench-python bench-mrf bench-scale bench-sweep lint format clean
.NOTPARALLEL:

build: configure
	cmake --build --preset $(PRESET) -j $(JOBS) --target markova_cli

packages:
	$(call need,$(BUILD_PACKAGES) python3-dev)

configure: packages
	cmake --preset $(PRESET) --log-level=WARNING

configure-python: packages $(VENV)/tools
	$(call need,$(TEST_PACKAGES))
	cmake --preset $(PRESET) --log-level=WARNING -DMARKOVA_PYTHON=$(WITH_PYTHON) \
	  -DPython_EXECUTABLE="$(abspath $(VENV))/python"

install: build
	cmake --install $(BUILD) --prefix "$(PREFIX)"

wheel: packages $(VENV)/tools
	$(VENV)/pip wheel --quiet --no-deps --wheel-dir dist .

test: configure-python
	cmake --build --preset $(PRESET) -j $(JOBS)
	ctest --preset $(PRESET) -j $(JOBS)
	MARKOVA="$(abspath $(MARKOVA))" PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/pytest \
	  $(if $(filter ON,$(WITH_PYTHON)),tests,tests/cli)

test-wheel: packages $(VENV)/tools
	$(VENV)/python tools/check_install.py wheel

# The folders that have SIMD kernels, and base for the system's calls.
ARM_TESTS := base chain optim loglinear hmm mrf segment

test-arm: build/arm-sysroot/unpacked
	$(call need,ccache cmake ninja-build g++-aarch64-linux-gnu qemu-user)
	cmake --preset arm --log-level=WARNING
	cmake --build --preset arm -j $(JOBS) --target $(ARM_TESTS:%=%_test)
	for folder in $(ARM_TESTS); do ctest --preset arm -j $(JOBS) -L "^$$folder$$" || exit; done

test-full: packages $(VENV)/tools
	$(call need,iproute2)
	MARKOVA_FULL_TESTS=1 $(MAKE) test
	$(MAKE) test PRESET=sanitizers
	$(MAKE) test PRESET=races
	$(MAKE) test-arm
	$(MAKE) fuzz
	$(VENV)/python tools/check_install.py sdist git

# For example: make fuzz FUZZ_SECONDS=60 ARGS="jsonl uai"
fuzz: packages
	$(call need,clang-22 libclang-rt-22-dev)
	cmake --preset fuzzers --log-level=WARNING
	cmake --build --preset fuzzers -j $(JOBS) --target markova_fuzz
	$(PYTHON) tools/fuzz.py build/fuzzers/tests/markova_fuzz $(FUZZ_SECONDS) $(ARGS)

demo: build $(VENV)/pip
	@$(VENV)/python examples/demo.py $(MARKOVA) build/demo

# For example: make bench ARGS="chunk pos --reuse-peer"
bench: build $(VENV)/pip
	$(call need,time)
	@$(VENV)/python -m bench --markova $(MARKOVA) $(ARGS)

bench-python: configure-python
	$(call need,time)
	cmake --build --preset $(PRESET) -j $(JOBS) --target _core markova_cli
	$(VENV)/pip install --quiet sklearn-crfsuite==0.5.0 jieba==0.42.1 rjieba
	@PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/python -m bench.python
	@PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/python -m bench.hmm
	@PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/python -m bench.segment
	@PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/python -m bench.layer
	@PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/python -m bench.other_tools --markova $(MARKOVA)

# The peers bring many packages, so they get an environment of their own.
bench-mrf: configure-python
	$(call need,time)
	cmake --build --preset $(PRESET) -j $(JOBS) --target _core
	$(PYTHON) -m venv build/mrf-peers
	build/mrf-peers/bin/pip install --quiet pgmpy==1.1.2 pyagrum==3.3.1
	@PYTHONPATH="$(abspath $(BUILD))/python" $(VENV)/python -m bench.mrf \
	  --peer-python build/mrf-peers/bin/python $(ARGS)

bench-scale: build $(VENV)/tools
	$(call need,time)
	$(VENV)/python -m bench.scale $(MARKOVA) build/scale

bench-sweep: configure-python
	cmake --build --preset $(PRESET) -j $(JOBS) --target _core markova_cli markova_sweep
	$(VENV)/pip install --quiet rjieba
	@OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONPATH="$(abspath $(BUILD))/python" \
	  $(VENV)/python -m bench.sweep $(BUILD) $(ARGS)

# clang-tidy reads each kernel for one SIMD target, not once for every target.
lint: configure-python
	$(call need,$(LINT_PACKAGES))
	$(VENV)/python tools/check_includes.py
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	@echo clang-format; clang-format --dry-run --Werror $(CPP_FILES)
	@echo clang-tidy; printf '%s\n' $(filter %.cpp,$(CPP_FILES)) | xargs -n 1 -P $(JOBS) \
	  $(CLANG_TIDY) -p $(BUILD) --quiet --extra-arg=-DHWY_COMPILE_ONLY_STATIC \
	  --extra-arg=-fno-caret-diagnostics

format: $(VENV)/tools
	$(call need,clang-format)
	@echo clang-format; clang-format -i $(CPP_FILES)
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format

clean:
	rm -rf build/release build/debug build/sanitizers build/races build/fuzzers build/arm build/arm-sysroot

build/arm-sysroot/unpacked:
	tools/arm_sysroot.sh $(@D) libc6-dev $(LIBRARY_PACKAGES)
	@touch $@

$(VENV)/pip:
	$(call need,python3-venv)
	$(PYTHON) -m venv .venv

$(VENV)/tools: requirements-dev.txt | $(VENV)/pip
	$(VENV)/pip install --quiet -r $<
	@touch $@
