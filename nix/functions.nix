# The functions, built and bundled by the kit: bin/BINARY, and the bundle in share/PNAME.
{
  lib,
  stdenv,
  rustPlatform,
  glibc,

  kit,
  pname,
  version,
  src,
  cargoLock,
}:

rustPlatform.buildRustPackage {
  inherit
    pname
    version
    src
    cargoLock
    ;

  # The binaries link statically. Build scripts don't, so they must find the shared libc first.
  buildInputs = lib.optionals stdenv.hostPlatform.isLinux [
    glibc.out
    glibc.static
  ];
  auditable = false;

  # Panic messages hold source paths, and nixpkgs copies the crates into a temporary directory.
  # It unsets this variable when the patch phase ends.
  prePatch = ''
    export RUSTFLAGS="''${RUSTFLAGS-} --remap-path-prefix=$cargoDepsCopy=/cargo/vendor"
  '';

  buildPhase = ''
    runHook preBuild
    CARGO_BUILD_JOBS=$NIX_BUILD_CORES CARGO_NET_OFFLINE=true ${lib.getExe kit} package --out bundle
    runHook postBuild
  '';

  doCheck = false;

  installPhase = ''
    runHook preInstall
    mkdir -p "$out/bin" "$out/share"
    cp -r bundle "$out/share/${pname}"
    for binary in "$out/share/${pname}"/user_scripts/*; do
      ln -s "$binary" "$out/bin/$(basename "''${binary%-*}")"
    done
    runHook postInstall
  '';

  # A binary is named for its content, which stripping or patching would change.
  dontFixup = true;

  # For the NixOS module, which may be given a package from before bundles had `fast/`.
  passthru.hasFastWire = true;

  meta = {
    description = "ClickHouse functions and their bundle";
    mainProgram = pname;
  };
}
