# The C library. Its tests use the build that `make install` ships; C_PROFILE=debug is quicker.
C_PROFILE ?= release
C_WARNINGS := -Wall -Wextra -Werror -pedantic
CBINDGEN_VERSION := 0.29.4
CBINDGEN := $(CURDIR)/.tools/cbindgen-$(CBINDGEN_VERSION)/bin/cbindgen
GENERATE_HEADER := $(CBINDGEN) --quiet --config presence-ffi/cbindgen.toml presence-ffi/src/lib.rs

# $(call c-flags,PROFILE) compiles and links against what c-stage-PROFILE installed.
c-prefix = $(CURDIR)/build/c/$(1)
c-flags = -I"$(call c-prefix,$(1))/include" -L"$(call c-prefix,$(1))/lib" \
	-Wl,-rpath,"$(call c-prefix,$(1))/lib" -lpresence

.PHONY: header c-listings lint-c check-c install-c demo-c
lint: lint-c
check: check-c
install: install-c

$(CBINDGEN):
	cargo install --quiet --debug --locked --root "$(@D)/.." cbindgen@$(CBINDGEN_VERSION)

header: $(CBINDGEN)
	$(GENERATE_HEADER) --output include/presence.h

c-listings: $(VENV)/ready
	$(VENV)/bin/python tests/c/c_listings.py

c-build-%:
	cargo build --locked -p presence-ffi $(if $(filter release,$*),--release)

c-stage-%: c-build-%
	presence-ffi/install.sh "$(TARGET)/$*" "$(call c-prefix,$*)"

install-c: c-build-$(C_PROFILE)
	DESTDIR="$(DESTDIR)" presence-ffi/install.sh "$(TARGET)/$(C_PROFILE)" "$(PREFIX)"

lint-c: $(CBINDGEN)
	$(GENERATE_HEADER) | diff -u include/presence.h - || { echo "Run make header" >&2; exit 1; }
	$(CC) -std=c99 $(C_WARNINGS) -fsyntax-only -x c include/presence.h
	$(CXX) -std=c++11 $(C_WARNINGS) -fsyntax-only -x c++ include/presence.h
	$(CXX) -std=c++17 $(C_WARNINGS) -fsyntax-only -x c++ include/presence.h

check-c: c-stage-$(C_PROFILE) $(VENV)/ready
	cargo test --locked -p presence-ffi --lib
	C_PROFILE=$(C_PROFILE) $(VENV)/bin/pytest -q tests/c

demo-c: c-stage-debug
	$(CC) -std=c99 $(C_WARNINGS) examples/c/demo.c $(call c-flags,debug) -o build/c/demo
	@build/c/demo
