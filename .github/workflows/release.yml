name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  # No cache: a release is built from its source alone.
  bundle:
    name: Bundle for ${{ matrix.processor }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          - { processor: x86_64, runner: ubuntu-24.04 }
          - { processor: aarch64, runner: ubuntu-24.04-arm }
    env:
      PROCESSOR: ${{ matrix.processor }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: cachix/install-nix-action@13d8dd58da0234aa297dedd986986ccb8e7f3e24 # v31.11.1
      - name: Build
        run: nix build .#clickhouse-udf --print-build-logs
      - name: Test
        run: >-
          nix run .#kit -- test-dbt --prebuilt result/bin/clickhouse-udf
          --engine docker --logs "$RUNNER_TEMP/logs"
      - name: Archive
        run: |
          mkdir dist
          tar --create --gzip --sort name --owner 0 --group 0 --mode u+w \
            --file "dist/clickhouse-udf-$GITHUB_REF_NAME-$PROCESSOR-linux.tar.gz" \
            --directory result/share clickhouse-udf
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: bundle-${{ matrix.processor }}
          path: dist
          if-no-files-found: error
      - if: failure()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: logs-${{ matrix.processor }}
          path: ${{ runner.temp }}/logs
          if-no-files-found: ignore

  publish:
    name: Publish
    needs: bundle
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: bundle-*
          merge-multiple: true
          path: dist
      - name: Write the checksums
        run: cd dist && sha256sum -- *.tar.gz > SHA256SUMS
      - name: Create the release
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
