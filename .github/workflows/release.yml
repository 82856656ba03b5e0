# A tag such as v0.1.0 drafts a release with every prebuilt package. A manual run only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        # The image's glibc is the oldest that its packages run on.
        include:
          - { runner: ubuntu-24.04, arch: x86_64 }
          - { runner: ubuntu-24.04-arm, arch: aarch64 }
    runs-on: ${{ matrix.runner }}
    container: quay.io/pypa/manylinux_2_28_${{ matrix.arch }}
    env:
      PYTHON: /opt/python/cp311-cp311/bin/python
      BUNDLE: presence-linux-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Install Rust
        run: |
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain 1.95
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Build the wheel
        run: make dist-python
      - name: Build the addon
        run: node bindings/node/scripts/build.js build/addons
      - name: Build the command and the C library
        run: |
          make install PREFIX=/usr/local DESTDIR="$PWD/build/bundle"
          install -D -m 644 LICENSE build/bundle/usr/local/share/licenses/presence/LICENSE
          tar -czf "dist/$BUNDLE.tar.gz" -C build/bundle/usr/local .
      - name: Try them
        run: |
          build/bundle/usr/local/bin/presence --version
          "$PYTHON" -m venv build/try && build/try/bin/pip install dist/*.whl
          build/try/bin/python examples/python/demo.py
          cp -R build/addons bindings/node/native && node examples/node/demo.mjs
      - uses: actions/upload-artifact@v6
        with:
          name: addon-${{ matrix.arch }}
          path: build/addons
          if-no-files-found: error
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.arch }}
          path: dist
          if-no-files-found: error

  tarball:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: addon-*
          path: build/addons
          merge-multiple: true
      - run: bindings/node/scripts/pack.sh build/addons dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist-npm
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, tarball]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          merge-multiple: true
      - name: Check that the tag names this version
        run: test -f "arcane-presence-${GITHUB_REF_NAME#v}.tgz"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.whl *.tgz *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
