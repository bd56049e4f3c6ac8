# `cargo-udf`, from a source without the functions, so that editing them does not rebuild it.
{
  lib,
  rustPlatform,
  version,
}:

rustPlatform.buildRustPackage {
  pname = "clickhouse-udf-kit";
  inherit version;

  src = lib.fileset.toSource {
    root = ../.;
    fileset = lib.fileset.unions [
      ../Cargo.lock
      ../Cargo.toml
      ../LICENSE-APACHE
      ../LICENSE-MIT
      ../udf/build
      (lib.fileset.difference ../xtask ../xtask/tests)
      # The templates of a new project link to these.
      ../dbt/packages/clickhouse_udf/macros/expand_fields.sql
      ../flake.lock
      ./functions.nix
      ./module.nix
    ];
  };
  cargoLock.lockFile = ../Cargo.lock;

  # Cargo drops the other members' packages from its lock file, and new projects need them.
  postPatch = ''
    sed -i -z 's/\nmembers = \[[^]]*\]/\nmembers = ["udf\/build", "xtask"]/' Cargo.toml
    cp --remove-destination Cargo.lock xtask/templates/tested.lock
  '';

  # The tests install ClickHouse and dbt from the network.
  doCheck = false;

  meta = {
    description = "Build, test, package and deploy ClickHouse functions written in Rust";
    license = [
      lib.licenses.mit
      lib.licenses.asl20
    ];
    mainProgram = "cargo-udf";
  };
}
