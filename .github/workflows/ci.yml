name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  # Once a week, with the slow checks too.
  schedule:
    - cron: "0 3 * * 1"

permissions:
  contents: read

jobs:
  simulator:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # The release's tests come from the history, and cargo cannot fetch from a shallow clone.
          fetch-depth: 0
      - run: rustup toolchain install
      # nvcc, ptxas and actionlint come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run ${{ github.event_name == 'schedule' && '--all' || '' }}
      - if: vars.GPU_RUNNER != ''
        uses: actions/upload-artifact@v4
        with:
          name: gpu-bundle
          path: target/gpu-bundle
          if-no-files-found: error

  # What someone with a laptop and no GPU does first. The kernels are compiled there too.
  laptop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      CUDA_BUILDER_REQUIRE_COMPILER: 1
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: rustup toolchain install
      - run: cargo run --locked -p host
      - run: cargo test --locked -p xtask --test projects -- --include-ignored
      - run: cargo xtask rehearse first-kernel

  # To opt in, set the repository variable GPU_RUNNER to the label of an x86-64 Linux runner that has
  # NVIDIA's driver. It needs no Rust. Pull requests never reach it, as anyone can open one.
  gpu:
    if: vars.GPU_RUNNER != '' && github.event_name != 'pull_request'
    needs: simulator
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 120
    steps:
      - run: rm -rf gpu-bundle gpu-report.txt
      - uses: actions/download-artifact@v4
        with:
          name: gpu-bundle
          path: gpu-bundle
      - run: sh gpu-bundle/run.sh
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gpu-report
          path: gpu-report.txt
