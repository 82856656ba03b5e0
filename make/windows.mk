# The Python, Node and C bindings for Windows, under Wine.
.PHONY: test-windows-bindings

WINDOWS_BUILT := $(TARGET)/platforms/x86_64-pc-windows-gnu/debug
WINDOWS_PYTEST := .tools/windows/pytest-ready

# pip picks dependencies for this machine, so the one that only Windows needs is named.
$(WINDOWS_PYTEST): $(WINDOWS) $(VENV)/ready
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --upgrade --no-compile \
		--platform win_amd64 --python-version 3.12 --only-binary :all: \
		--target $(@D)/Lib/site-packages -c scripts/requirements.txt pytest colorama
	touch $@

# Windows' Python takes only pipes for its input and output.
test-windows-bindings: $(RUST_SOURCE) $(WINDOWS_PYTEST)
	$(CARGO_FOR) windows build $(PORTABLE) --lib
	CC=x86_64-w64-mingw32-gcc $(PYTHON) tests/platforms/bindings.py "$(WINDOWS_BUILT)" compile
	true | tests/platforms/wine.sh python tests/platforms/bindings.py "Z:$(WINDOWS_BUILT)" \
		python node together 2>&1 | cat
