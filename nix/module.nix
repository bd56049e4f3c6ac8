# A NixOS module that registers a package of nix/functions.nix with services.clickhouse.
{ name, packages }:

{
  config,
  lib,
  pkgs,
  ...
}:

let
  cfg = config.services.clickhouse.functions.${name};
  bundle = "${cfg.package}/share/${name}";
  # The fast wire names no types, and only these servers cast arguments to the declared ones.
  serverCasts = lib.versionAtLeast config.services.clickhouse.package.version "26.7";
  declarations = if serverCasts && cfg.package ? hasFastWire then "${bundle}/fast" else bundle;
  isProcess = (cfg.package.runtime or "process") == "process";
  configFile = kind: "clickhouse-server/config.d/${name}-${kind}.xml";
in
{
  options.services.clickhouse.functions.${name} = {
    enable = lib.mkEnableOption "the ClickHouse functions of ${name}";

    package = lib.mkOption {
      type = lib.types.package;
      default = packages.${pkgs.stdenv.hostPlatform.system}.default;
      defaultText = lib.literalMD "the flake's default package";
      description = "The build of the functions to load.";
    };

    scriptsDirectory = lib.mkOption {
      type = lib.types.str;
      default = "/var/lib/clickhouse/user_scripts";
      description = "The server's `user_scripts_path`, which its user must be able to write.";
    };
  };

  config = lib.mkIf cfg.enable {
    services.clickhouse.enable = lib.mkDefault true;

    environment.etc = {
      # With an attribute of its own, the element is added to the server's patterns, not merged over them.
      ${configFile "functions"}.text = ''
        <clickhouse>
          <user_defined_executable_functions_config package="${name}">${declarations}/*_function.xml</user_defined_executable_functions_config>
        </clickhouse>
      '';
    }
    // lib.optionalAttrs (cfg.package ? hasStartupQueries) {
      ${configFile "startup"}.source = "${cfg.package}/etc/startup.xml";
    };

    systemd.services.clickhouse = {
      # ClickHouse rereads a file only when its mtime changes, and all files in the store share one.
      restartTriggers = [ cfg.package ];
      preStart = lib.optionalString isProcess ''
        install -D -m 555 -t ${lib.escapeShellArg cfg.scriptsDirectory} ${bundle}/user_scripts/*
      '';
    };
  };
}
