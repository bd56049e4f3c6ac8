lib: system:

with builtins;

let
  host = name: default: if getEnv name == "" then default else getEnv name;

  mkDerivation =
    {
      name,
      meta ? { },
      nativeBuildInputs ? [ ],
      passthru ? { },
      ...
    }@attributes:
    derivation (
      removeAttrs attributes [ "meta" "passthru" ]
      // {
        inherit system;
        builder = "/bin/bash";
        args = [ ./builder ];
        PATH = concatStringsSep ":" (map (tool: "${tool}/bin") nativeBuildInputs ++ [ (getEnv "PATH") ]);
      }
    )
    // passthru
    // { inherit meta; };

  # nixpkgs always vendors the crates. To save time, this takes them from this machine's cargo cache
  # unless STAND_IN_VENDORS is set.
  buildRustPackage =
    { pname, version, src, cargoLock, doCheck, ... }@attributes:
    assert !doCheck;
    mkDerivation (
      removeAttrs attributes [ "cargoLock" ]
      // {
        name = "${pname}-${version}";
        inherit (cargoLock) lockFile;
        CARGO_HOME = host "CARGO_HOME" "${getEnv "HOME"}/.cargo";
        RUSTUP_HOME = host "RUSTUP_HOME" "${getEnv "HOME"}/.rustup";
        RUSTUP_TOOLCHAIN = getEnv "RUSTUP_TOOLCHAIN";
        # nixpkgs' one compiler has both targets.
        RUSTC = if attributes.passthru.runtime or "" == "wasm" then host "STAND_IN_WASM_RUSTC" "rustc" else "rustc";
        vendors = getEnv "STAND_IN_VENDORS";
        sharedBuildDir = getEnv "STAND_IN_BUILD_DIR";
      }
      # No test compares their bytes, and the optimizer is slow.
      // lib.optionalAttrs (pname == "clickhouse-udf-decoder" || getEnv "STAND_IN_VENDORS" != "") {
        CARGO_PROFILE_RELEASE_LTO = "off";
        CARGO_PROFILE_RELEASE_OPT_LEVEL = "0";
      }
      # Each test has a store of its own, and they share the decoder's compiled dependencies.
      // lib.optionalAttrs (pname == "clickhouse-udf-decoder" && getEnv "STAND_IN_BUILD_DIR" != "") {
        CARGO_BUILD_BUILD_DIR = "${getEnv "STAND_IN_BUILD_DIR"}/tmp/nix-decoder";
        vendors = "";
      }
    );

  # Their programs are found on this machine's PATH.
  tools = lib.genAttrs [ "cargo" "clippy" "lld" "makeWrapper" "python313" "rustc" "rustfmt" ] (_: "/nonexistent");

  pkgs = tools // {
    inherit lib;
    callPackage = file: given: import file (intersectAttrs (functionArgs (import file)) pkgs // given);
    clickhouse = { outPath = "/nonexistent"; version = "26.3.1.1-lts"; };
    # Another project's, which `callPackage` passes for an argument of this name that it is not given.
    decoder = { outPath = "/nonexistent"; meta.mainProgram = "decoder"; };
    glibc = { out = "/usr"; static = "/usr"; };
    mkShell = { packages, buildInputs }@attributes: mkDerivation (attributes // { name = "nix-shell"; });
    runCommand = name: attributes: buildCommand: mkDerivation (attributes // { inherit name buildCommand; });
    rustPlatform = { inherit buildRustPackage; };
    stdenv.hostPlatform = { inherit system; isLinux = match ".*-linux" system != null; };
    stdenvNoCC.mkDerivation = { pname, version, ... }@attributes: mkDerivation (attributes // { name = "${pname}-${version}"; });
  };
in
pkgs
