# Builds every file of a release, and keeps them as the artifact `release`. It publishes nothing.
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

jobs:
  build:
    name: Build for ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linux builds in an old system, so that the files run wherever glibc is 2.28 or later.
          - { platform: linux-x64, runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      COMPATIBILITY: ${{ matrix.container && 'manylinux_2_28' || 'off' }}
      PYTHON: ${{ matrix.container && 'python3.12' || 'python' }}
    steps:
      - name: Check files out as they are, since some are compiled into meldc
        if: runner.os == 'Windows'
        run: git config --global core.autocrlf false && git config --global core.symlinks true
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: packaging/build.sh
      - name: Run the corpus's tests with the new meldc
        run: target/release/meldc test corpus/airline
      - uses: actions/upload-artifact@v4
        with:
          name: platform-${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error

  assemble:
    name: Add the npm package, the extension, the images and the checksums
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - uses: actions/download-artifact@v5
        with:
          pattern: platform-*
          merge-multiple: true
          path: target/dist
      - uses: docker/setup-buildx-action@v3
      - name: Build the container images
        run: |
          for pair in x64:amd64 arm64:arm64; do
            docker buildx build --file packaging/Dockerfile --platform "linux/${pair#*:}" --tag meldc \
              --output "type=docker,dest=target/dist/meldc-image-${pair#*:}.tar" "target/dist/native/linux-${pair%:*}"
          done
          docker load --input target/dist/meldc-image-amd64.tar
          docker run --rm --volume "$PWD/corpus/airline:/rules:ro" meldc test .
      - run: packaging/assemble.sh
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            target/dist/*
            !target/dist/native
          if-no-files-found: error
