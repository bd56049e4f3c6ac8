name: functions

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ClickHouse ${{ matrix.clickhouse }}, ${{ matrix.runtime }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # List the versions that your servers run.
        clickhouse: ["26.3", "26.7", "26.11"]
        # And the runtimes that you deploy. "wasm" needs 26.7 or later.
        runtime: [process]
    env:
      CLICKHOUSE: ${{ matrix.clickhouse }}
      RUNTIME: ${{ matrix.runtime }}
      # With the Docker driver from the start, the kit is compiled once.
      CARGO_ALIAS_XTASK: run --package xtask --
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: Swatinem/rust-cache@6323deb102c322ba6fcbdcafc7e3dddab59af2b6 # v2.9.2
        with:
          cache-directories: ~/.cache/clickhouse-udf
      - if: matrix.runtime == 'wasm'
        run: rustup target add wasm32-unknown-unknown
      - run: cargo test --locked
      - run: cargo xtask test-sql --engine docker --clickhouse "$CLICKHOUSE" --runtime "$RUNTIME"
      - run: cargo xtask test-dbt --engine docker --clickhouse "$CLICKHOUSE" --runtime "$RUNTIME" --logs logs
      - if: failure()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: logs-${{ matrix.clickhouse }}-${{ matrix.runtime }}
          path: logs
          if-no-files-found: ignore
