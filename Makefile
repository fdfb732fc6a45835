# Every target installs what it needs: Debian packages (unless APT=no) and Python tools in .venv.
PRESET ?= release
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON ?= python3
APT ?= yes
CLANG_TIDY ?= clang-tidy

BUILD := build/$(PRESET)
MARKOVA := $(BUILD)/markova
VENV := .venv/bin

BUILD_PACKAGES := g++ cmake ninja-build libcli11-dev libfast-float-dev libfmt-dev libgmock-dev \
  libgtest-dev libhwy-dev libtbb-dev libutf8proc-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev
LINT_PACKAGES := clang-format $(CLANG_TIDY)
CPP_FILES = $(shell find include src tests examples -name '*.cpp' -o -name '*.hpp' -o -name '*.h')

need = $(if $(filter no,$(APT)),,@tools/install_packages.sh $(1))

.PHONY: build configure install test test-full demo bench lint format clean
.NOTPARALLEL:

build: configure
	cmake --build --preset $(PRESET) -j $(JOBS) --target markova_cli

configure:
	$(call need,$(BUILD_PACKAGES))
	cmake --preset $(PRESET) --log-level=WARNING

install: build
	cmake --install $(BUILD) --prefix "$(PREFIX)"

test: configure $(VENV)/tools
	cmake --build --preset $(PRESET) -j $(JOBS)
	ctest --preset $(PRESET) -j $(JOBS)
	MARKOVA="$(abspath $(MARKOVA))" $(VENV)/pytest tests

test-full:
	$(MAKE) test PRESET=sanitizers

demo: build $(VENV)/pip
	@$(VENV)/python examples/demo.py $(MARKOVA) build/demo

# For example: make bench ARGS="chunk pos --reuse-peer"
bench: build $(VENV)/pip
	$(call need,time)
	@$(VENV)/python -m bench --markova $(MARKOVA) $(ARGS)

# clang-tidy reads each kernel for one SIMD target, not once for every target.
lint: configure $(VENV)/tools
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
	rm -rf build/release build/debug build/sanitizers

$(VENV)/pip:
	$(call need,python3-venv)
	$(PYTHON) -m venv .venv

$(VENV)/tools: requirements-dev.txt | $(VENV)/pip
	$(VENV)/pip install --quiet -r $<
	@touch $@
