# A thin front for CMake. BUILD names the build folder, and CMAKE_FLAGS goes to CMake as it is.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

BUILD_PACKAGES = gcc libc6-dev cmake pkg-config libgif-dev libisal-dev libjansson-dev libjpeg-dev \
	libminizip-dev libpcre2-dev libpng-dev libsnappy-dev libutf8proc-dev libxxhash-dev zlib1g-dev
TEST_PACKAGES = libcmocka-dev

define build
	cmake -S . -B $(BUILD) --log-level=WARNING $(1) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

MAKEFLAGS += --no-print-directory
.PHONY: all packages example test install clean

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
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
