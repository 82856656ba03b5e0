# The C library. C_PROFILE is the build that `make install` ships.
C_PROFILE ?= release
C_WARNINGS := -Wall -Wextra -Werror -pedantic
CBINDGEN_VERSION := 0.29.4
CBINDGEN := $(CURDIR)/.tools/cbindgen-$(CBINDGEN_VERSION)/bin/cbindgen
GENERATE_HEADER := $(CBINDGEN) --quiet --config presence-ffi/cbindgen.toml presence-ffi/src/lib.rs

# $(call c-flags,PROFILE) compiles and links against what c-stage-PROFILE installed.
c-prefix = $(CURDIR)/build/c/$(1)
c-flags = -I"$(call c-prefix,$(1))/include" -L"$(call c-prefix,$(1))/lib" \
	-Wl,-rpath,"$(call c-prefix,$(1))/lib" -lpresence

.PHONY: header c-listings c-build-debug c-build-release lint-c check-c check-c-full install-c demo-c
lint: lint-c
check: check-c
check-full: check-c-full
install: install-c

$(CBINDGEN):
	cargo install --quiet --debug --locked --root "$(@D)/.." cbindgen@$(CBINDGEN_VERSION)

header: $(CBINDGEN)
	$(GENERATE_HEADER) --output include/presence.h

c-listings: $(VENV)/ready
	$(VENV)/bin/python tests/c/c_listings.py

c-build-debug: dev

c-build-release:
	cargo build --locked --release -p presence-ffi

c-stage-%: c-build-%
	presence-ffi/install.sh "$(TARGET)/$*" "$(call c-prefix,$*)"

install-c: c-build-$(C_PROFILE)
	DESTDIR="$(DESTDIR)" presence-ffi/install.sh "$(TARGET)/$(C_PROFILE)" "$(PREFIX)"

lint-c: $(CBINDGEN)
	$(GENERATE_HEADER) | diff -u include/presence.h - || { echo "Run make header" >&2; exit 1; }
	$(CC) -std=c99 $(C_WARNINGS) -fsyntax-only -x c include/presence.h
	$(CXX) -std=c++11 $(C_WARNINGS) -fsyntax-only -x c++ include/presence.h
	$(CXX) -std=c++17 $(C_WARNINGS) -fsyntax-only -x c++ include/presence.h

check-c: c-stage-debug $(VENV)/ready
	C_PROFILE=debug $(PYTEST) tests/c

# Link-time optimization decides what is exported, so the ABI is checked on this build too.
check-c-full: c-stage-release $(VENV)/ready
	C_PROFILE=release $(PYTEST_FULL) tests/c
	C_PROFILE=release $(PYTEST) tests/c/test_c_abi.py

demo-c: c-stage-debug
	$(CC) -std=c99 $(C_WARNINGS) examples/c/demo.c $(call c-flags,debug) -o build/c/demo
	@build/c/demo
