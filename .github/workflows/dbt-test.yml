name: dbt-test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: ClickHouse ${{ matrix.clickhouse }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        clickhouse: ["24.8", "25.8", "26.3", "26.7", "26.11"]
    env:
      CLICKHOUSE: ${{ matrix.clickhouse }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: cachix/install-nix-action@13d8dd58da0234aa297dedd986986ccb8e7f3e24 # v31.11.1
      - name: Name the build
        id: build
        run: |
          derivation=$(nix eval --raw .#clickhouse-udf.drvPath)
          echo "name=${derivation##*/}" >> "$GITHUB_OUTPUT"
      - name: Cache the build and dbt
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: |
            ${{ runner.temp }}/nix-cache
            ~/.cache/clickhouse-udf
          key: nix-${{ steps.build.outputs.name }}
          restore-keys: nix-
      # Nix's daemon may write to a cache that it reads, as root, so the one to save is another.
      - name: Build
        run: |
          mkdir -p "$RUNNER_TEMP/nix-cache"
          mv "$RUNNER_TEMP/nix-cache" "$RUNNER_TEMP/nix-restored"
          nix build .#clickhouse-udf .#kit --print-build-logs \
            --extra-substituters "file://$RUNNER_TEMP/nix-restored?trusted=1"
          nix copy --to "file://$RUNNER_TEMP/nix-cache?compression=zstd" .#clickhouse-udf .#kit
      - name: Test
        run: >-
          nix run .#kit -- test-dbt --prebuilt result/bin/clickhouse-udf
          --engine docker --clickhouse "$CLICKHOUSE" --logs "$RUNNER_TEMP/logs"
      - if: failure()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: logs-${{ matrix.clickhouse }}
          path: ${{ runner.temp }}/logs
          if-no-files-found: ignore

  wasm:
    name: ClickHouse ${{ matrix.clickhouse }}, as WASM
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        clickhouse: ["26.7", "26.11"]
    env:
      CLICKHOUSE: ${{ matrix.clickhouse }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: cachix/install-nix-action@13d8dd58da0234aa297dedd986986ccb8e7f3e24 # v31.11.1
      - name: Build
        run: nix build .#clickhouse-udf-wasm --out-link result-wasm --print-build-logs
      - name: Test
        run: >-
          nix run .#kit -- test-dbt --runtime wasm --prebuilt result-wasm/bin/clickhouse-udf
          --engine docker --clickhouse "$CLICKHOUSE" --logs "$RUNNER_TEMP/logs"
      - if: failure()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: logs-wasm-${{ matrix.clickhouse }}
          path: ${{ runner.temp }}/logs
          if-no-files-found: ignore
