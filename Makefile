# A thin front for CMake. BUILD names the build folder, and CMAKE_FLAGS and CTEST_FLAGS are passed on.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

BUILD_PACKAGES = gcc g++ libc6-dev cmake pkg-config libcsv-dev libgif-dev libisal-dev libjansson-dev \
	libjpeg-dev libminizip-dev libpng-dev libre2-dev libsnappy-dev libutf8proc-dev libwebp-dev libxxhash-dev zlib1g-dev
BUILD_PACKAGES += libevent-dev libgnutls28-dev libmicrohttpd-dev libnghttp2-dev
TEST_PACKAGES = libcmocka-dev

define build
	cmake -S . -B $(BUILD) --log-level=WARNING $(1) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS) $(2)
endef

MAKEFLAGS += --no-print-directory
.PHONY: all packages example test test-neon test-threads coverage fuzz install wheel clean

all: packages
	$(call build)

packages:
	@tools/install-packages $(BUILD_PACKAGES)

example: all
	$(BUILD)/floe freeze examples/digits/model -o $(BUILD)/digits.pb --force --verify
	$(BUILD)/floe run $(BUILD)/digits.pb --feed image=examples/digits/in0.npy

test:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(call build,-DFLOE_TESTS=ON)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure $(CTEST_FLAGS)

test-neon:
	tools/test-neon $(filter lib% zlib%,$(BUILD_PACKAGES) $(TEST_PACKAGES))

test-threads: override BUILD = build-threads
test-threads:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(call build,-DFLOE_TESTS=ON -DFLOE_SANITIZE=thread,--target thread_tests)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure -L threads $(CTEST_FLAGS)

coverage:
	@tools/install-packages python3
	rm -rf build-coverage
	$(MAKE) test BUILD=build-coverage \
		CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=--coverage -DCMAKE_CXX_FLAGS=--coverage"
	python3 tools/line_coverage.py build-coverage

# Fuzzes FUZZ_TARGET for FUZZ_SECONDS. What fails is left in build-fuzz.
SANITIZERS = address,undefined
FUZZ_TARGET ?= graph
FUZZ_SECONDS ?= 600
FUZZER = build-fuzz/fuzz/fuzzer --target=$(FUZZ_TARGET)
CORPUS = build-fuzz/corpus/$(FUZZ_TARGET)
fuzz: override BUILD = build-fuzz
fuzz:
	@tools/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) clang libclang-rt-dev
	$(call build,-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DFLOE_TESTS=ON \
		-DFLOE_FUZZ=ON -DFLOE_SANITIZE=$(SANITIZERS))
	mkdir -p $(CORPUS)
	$(FUZZER) --seed=$(CORPUS)
	$(FUZZER) $(CORPUS) -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=70000 -entropic=0 \
		-use_counters=0 -artifact_prefix=build-fuzz/$(FUZZ_TARGET)-

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

wheel:
	tools/make-wheel

clean:
	rm -rf $(BUILD)
