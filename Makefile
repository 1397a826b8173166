# A thin front for Meson. Plain `make` only builds; the other targets first install what is missing.

BUILD ?= build
# Passed to `meson setup` when $(BUILD) is first made, for example --werror.
MESON_FLAGS ?=
# Sections of the benchmark, or targets of the fuzzer, to run; all of them when empty.
ONLY ?=
# How long to fuzz each target.
FUZZ_SECONDS ?= 0

# Debian's Python packages are installed for this interpreter, not for whichever is first on PATH.
PYTHON := /usr/bin/python3
BUILD_PATH := $(abspath $(BUILD))
SANITIZE_FLAGS := -Db_sanitize=address,undefined -Db_lto=false
FUZZ_FLAGS := $(SANITIZE_FLAGS) -Db_lundef=false -Doptimization=1 -Ddebug=false \
	-Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only'
# sudo resets PATH, where the benchmark looks for its peers.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo env "PATH=$$PATH")

# Debian keeps bpftool in /usr/sbin, which is not on an ordinary user's PATH.
export PATH := $(PATH):/usr/sbin
MAKEFLAGS += --no-print-directory

.PHONY: all install uninstall deb recorder recorder-arm64 test test-sanitize test-vm test-install
.PHONY: fuzz demo bench lint format clean

all: $(BUILD)/build.ninja
	meson compile -C $(BUILD)

$(BUILD)/build.ninja:
	meson setup $(MESON_FLAGS) $(BUILD)

# $(call prepare,GROUPS): a recipe rather than prerequisites, so that -j cannot reorder the steps.
prepare = scripts/install-deps build $(1) && $(MAKE) all

install: all
	meson install -C $(BUILD) --no-rebuild

uninstall:
	ninja -C $(BUILD) uninstall

# In a copy, because dpkg-buildpackage writes into the tree and beside it.
deb:
	@scripts/install-deps build deb
	rm -rf $(BUILD)-deb && mkdir -p $(BUILD)-deb/schedlog
	git ls-files -z | xargs -0 cp --no-dereference --parents -t $(BUILD)-deb/schedlog
	cd $(BUILD)-deb/schedlog && DEB_BUILD_OPTIONS=nocheck dpkg-buildpackage -b -Pnocheck --no-sign

recorder:
	@scripts/install-deps build
	$(MAKE) all BUILD=$(BUILD)-recorder MESON_FLAGS="$(MESON_FLAGS) --native-file packaging/recorder.ini"

recorder-arm64:
	@scripts/install-deps build arm64
	$(MAKE) all BUILD=$(BUILD)-arm64 \
		MESON_FLAGS="$(MESON_FLAGS) --cross-file packaging/arm64.ini --cross-file packaging/recorder.ini"

test:
	@+$(call prepare,test)
	meson test -C $(BUILD) --print-errorlogs
	SCHEDLOG_BUILD=$(BUILD_PATH) $(PYTHON) -m pytest tests

test-sanitize: export ASAN_OPTIONS := halt_on_error=1:abort_on_error=1
test-sanitize: export UBSAN_OPTIONS := halt_on_error=1:abort_on_error=1:print_stacktrace=1
test-sanitize:
	$(MAKE) test BUILD=$(BUILD_PATH)-sanitize MESON_FLAGS="$(MESON_FLAGS) $(SANITIZE_FLAGS)"

test-vm:
	@+$(call prepare,vm)
	tests/vm/run $(BUILD_PATH)
	tests/vm/run --kernel 7 $(BUILD_PATH) tests/live/test_preempted_hooks.py

# Slow, and so not part of CI: builds, installs and runs the last commit in clean Debian roots.
test-install:
	@scripts/install-deps roots
	$(AS_ROOT) tests/install/run $(BUILD_PATH)-roots

# gcc has no libFuzzer. Without FUZZ_SECONDS, each target gets the same few thousand inputs.
fuzz: FUZZ_BUILD := $(BUILD_PATH)-fuzz
fuzz:
	@scripts/install-deps build fuzz
	test -e $(FUZZ_BUILD)/build.ninja || CC=clang meson setup $(FUZZ_FLAGS) $(FUZZ_BUILD)
	ninja -C $(FUZZ_BUILD) fuzzers
	$(PYTHON) -B tests/fuzz/run $(FUZZ_BUILD) --seconds $(FUZZ_SECONDS) $(ONLY)

demo:
	@+$(call prepare)
	@examples/demo $(BUILD)

bench:
	@+$(call prepare,bench)
	$(AS_ROOT) $(PYTHON) -B -m bench --build $(BUILD_PATH) $(ONLY)

# clang-tidy needs the compile commands and the generated headers, hence the build.
lint:
	@+$(call prepare,test lint)
	@+$(MAKE) --silent node_modules/.package-lock.json
	scripts/lint $(BUILD_PATH)

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

format:
	@scripts/install-deps lint
	scripts/sources c | xargs clang-format -i

clean:
	meson compile -C $(BUILD) --clean
