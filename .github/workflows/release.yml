# A tag such as v0.1.0 drafts a release with every prebuilt package. A manual run only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  # The packaged READMEs link here.
  SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}/blob/${{ github.sha }}

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  # One static command serves the packages of both C libraries.
  linux:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, arch: x86_64 }
          - { runner: ubuntu-24.04-arm, arch: aarch64 }
    runs-on: ${{ matrix.runner }}
    env:
      GNU: ${{ matrix.arch }}-unknown-linux-gnu
      MUSL: ${{ matrix.arch }}-unknown-linux-musl
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$MUSL"
          sudo apt-get update && sudo apt-get install -y musl-tools
          pip install -c scripts/requirements.txt maturin -r scripts/requirements-zig.txt
      - run: CC=musl-gcc make dist-command COMMAND_TARGET="$MUSL"
      - name: Pack
        run: |
          for target in "$GNU" "$MUSL"; do
            python scripts/pack wheel npm-platform --target "$target" --command build/dist/presence \
              --source-url "$SOURCE_URL" --out dist
          done
      - uses: actions/upload-artifact@v6
        with:
          name: dist-linux-${{ matrix.arch }}
          path: dist
          if-no-files-found: error

  other:
    strategy:
      matrix:
        include:
          - { runner: macos-15, name: macos-arm64, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, name: macos-x86_64, target: x86_64-apple-darwin }
          - { runner: windows-2025, name: windows-x86_64, target: x86_64-pc-windows-msvc, exe: .exe }
          - { runner: windows-11-arm, name: windows-arm64, target: aarch64-pc-windows-msvc, exe: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      # The hooks' copy of the command has no Visual C++ runtime beside it.
      RUSTFLAGS: ${{ matrix.exe && '-Ctarget-feature=+crt-static' || '' }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      COMMAND: target/${{ matrix.target }}/release/presence${{ matrix.exe }}
    steps:
      # The Python package's LICENSE is a link.
      - run: git config --global core.autocrlf false && git config --global core.symlinks true
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
          pip install -c scripts/requirements.txt maturin
      - name: Build the command
        run: |
          cargo build --locked --release -p presence-cli --target ${{ matrix.target }}
          bindings/cli/archive.sh "$COMMAND" ${{ matrix.name }} dist
      - name: Pack
        run: |
          python scripts/pack wheel npm-platform --target ${{ matrix.target }} --command "$COMMAND" \
            --source-url "$SOURCE_URL" --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.name }}
          path: dist
          if-no-files-found: error

  # What `make install` installs: the C library, its header and the command.
  bundle:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, arch: x86_64 }
          - { runner: ubuntu-24.04-arm, arch: aarch64 }
    runs-on: ${{ matrix.runner }}
    # The image's glibc is the oldest that the bundle runs on.
    container: quay.io/pypa/manylinux_2_28_${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: |
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain "$RUSTUP_TOOLCHAIN"
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Build and try it
        run: |
          make install PREFIX=/usr/local DESTDIR="$PWD/build/bundle"
          install -D -m 644 LICENSE build/bundle/usr/local/share/licenses/presence/LICENSE
          build/bundle/usr/local/bin/presence --version
          mkdir dist
          tar -czf dist/presence-linux-${{ matrix.arch }}.tar.gz -C build/bundle/usr/local .
      - uses: actions/upload-artifact@v6
        with:
          name: dist-bundle-${{ matrix.arch }}
          path: dist
          if-no-files-found: error

  # The packages that are the same everywhere. npm's names those of the platforms.
  portable:
    needs: [linux, other]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - name: Pack
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          pip install -c scripts/requirements.txt maturin
          python scripts/pack npm sdist --source-url "$SOURCE_URL" --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist-portable
          path: |
            dist/arcane-presence-[0-9]*.tgz
            dist/arcane_presence-*.tar.gz
          if-no-files-found: error

  try:
    needs: portable
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x64-gnu }
          - { runner: ubuntu-24.04, platform: linux-x64-musl, image: "alpine:3.22" }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64-gnu }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64-musl, image: "alpine:3.22" }
          - { runner: macos-15, platform: darwin-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: windows-2025, platform: win32-x64 }
          - { runner: windows-11-arm, platform: win32-arm64 }
    runs-on: ${{ matrix.runner }}
    env:
      NPM_PLATFORM: ${{ matrix.platform }}
      TRY: python -m pytest -m full tests/packages/test_installed.py
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - if: ${{ !matrix.image }}
        run: pip install -c scripts/requirements.txt pytest uv && $TRY
      - if: matrix.image
        run: |
          docker run --rm -v "$PWD:/work" -w /work -e NPM_PLATFORM ${{ matrix.image }} sh -ec "
            apk add nodejs npm python3
            python3 -m venv /tools && . /tools/bin/activate
            pip install -c scripts/requirements.txt pytest uv && $TRY"

  release:
    if: github.ref_type == 'tag'
    needs: [test, bundle, try]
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
