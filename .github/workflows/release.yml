name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, guided: true }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build with a profile
        if: matrix.guided
        run: |
          rustup component add llvm-tools
          scripts/guided_build.py "$TARGET"
      - name: Build
        if: ${{ !matrix.guided }}
        run: cargo build --release --locked --target "$TARGET"
      - name: Check that the program runs and that the tag is its version
        run: test "$("target/$TARGET/release/terraci" --version)" = "terraci ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          name=terraci-$GITHUB_REF_NAME-$TARGET
          program=target/$TARGET/release/terraci
          mkdir -p dist "$name/completions"
          cp README.md LICENSE terraci.yaml.example terraci.schema.json "$name"
          "$program" man --dir "$name/man"
          "$program" completion bash >"$name/completions/terraci.bash"
          "$program" completion zsh >"$name/completions/_terraci"
          "$program" completion fish >"$name/completions/terraci.fish"
          "$program" completion powershell >"$name/completions/terraci.ps1"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "$program.exe" "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp "$program" "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum terraci-* >SHA256SUMS
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes terraci-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
