//! What to do about each gap, on each kind of system. A remedy is the end of a sentence.

#[cfg(test)]
mod tests;

use super::system::Family::{
    Alpine, Amazon, Arch, Debian, Enterprise, Fedora, Mac, NixOs, Other, Suse,
};
use super::system::System;

fn run(command: String) -> String {
    format!("run `{command}`")
}

/// Pipes an installer from the web into `sh`.
fn script(system: &System, url: &str, arguments: &str) -> String {
    // Unquoted, zsh takes `=https` for the path of a program.
    let fetch = format!("curl --proto '=https' -sSfL {url} | sh{arguments}");
    match system.install("curl") {
        _ if (system.has)("curl") => run(fetch),
        Some(install) => run(format!("{install} && {fetch}")),
        None => format!("install curl, and {}", run(fetch)),
    }
}

/// For a Rust that is missing or too old.
pub fn rust(system: &System) -> String {
    if (system.has)("rustup") {
        return "run `rustup update stable && rustup default stable`, \
                and raise any `rust-toolchain.toml` here"
            .to_owned();
    }
    match system.family {
        NixOs => "run `nix-shell -p rustup`, and in it `rustup default stable`".to_owned(),
        _ => script(system, "https://sh.rustup.rs", "") + ", and open a new shell",
    }
}

/// For a C compiler, and on Linux a static C library.
pub fn linker(system: &System) -> String {
    let packages = match system.family {
        Mac => return run("xcode-select --install".to_owned()),
        // Build scripts link dynamically, so the shared library must come first.
        NixOs => return run("nix-shell -p gcc glibc.out glibc.static".to_owned()),
        Debian => "gcc libc6-dev",
        Fedora | Amazon => "gcc glibc-static",
        // The static library is in a repository that is off by default, under several names.
        Enterprise => match (system.id.as_str(), system.release) {
            ("rhel", _) => "--enablerepo='codeready-builder-*-rpms' gcc glibc-static",
            ("ol", _) => "--enablerepo='*_codeready_builder' gcc glibc-static",
            (_, Some(8)) => "--enablerepo=powertools gcc glibc-static",
            _ => "--enablerepo=crb gcc glibc-static",
        },
        Suse => "gcc glibc-devel-static",
        Arch => "gcc glibc",
        Alpine => "gcc musl-dev",
        Other => "",
    };
    let unknown = || "install a C compiler and the static C library, `libc.a`".to_owned();
    system.install(packages).map_or_else(unknown, run)
}

/// For the Rust target of another processor.
pub fn target(system: &System, target: &str) -> String {
    match (system.has)("rustup") {
        true => run(format!("rustup target add {target}")),
        false => format!("{}; then `rustup target add {target}`", rust(system)),
    }
}

/// For a linker to glibc on another processor, which few distributions package with its library.
pub fn cross_linker(system: &System, processor: &str) -> String {
    let packages = match (system.family, processor) {
        (Debian, "aarch64") => Some("gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
        (Debian, _) => Some("gcc-x86-64-linux-gnu libc6-dev-amd64-cross"),
        (Arch, "aarch64") => Some("aarch64-linux-gnu-gcc"),
        _ => None,
    };
    let musl = format!("{processor}-unknown-linux-musl");
    match packages.and_then(|packages| system.install(packages)) {
        Some(install) => run(install),
        None => format!(
            "use --target {musl}, which needs no linker: {}",
            target(system, &musl)
        ),
    }
}

/// For a machine with no Python of a supported release. Every embedded engine runs on 3.13.
pub fn python(system: &System) -> String {
    let has_only_an_old_one = matches!(
        (system.id.as_str(), system.release),
        ("debian", Some(..12)) | ("ubuntu", Some(..22))
    );
    // These have one Python, so if it is installed, it is one that does not fit.
    let could_fit = !has_only_an_old_one && !(system.has)("python3");
    let package = match system.family {
        Mac if (system.has)("brew") => return run("brew install python@3.13".to_owned()),
        NixOs => return run("nix-shell -p python313".to_owned()),
        Debian if could_fit => "python3-venv",
        Arch if could_fit => "python",
        Alpine if could_fit => "python3",
        Fedora => "python3.13",
        Enterprise | Amazon => "python3.12",
        Suse if system.release == Some(15) => "python311",
        Suse => "python313",
        _ => return python_from_uv(system),
    };
    (system.install(package)).map_or_else(|| python_from_uv(system), run)
}

/// For Python 3.`release`, when it came without pip. `is_packaged` says that it is the system's.
pub fn pip(system: &System, release: u32, is_packaged: bool) -> String {
    match system.install(&format!("python3.{release}-venv")) {
        Some(install) if is_packaged && system.family == Debian => run(install),
        _ => python_from_uv(system),
    }
}

fn python_from_uv(system: &System) -> String {
    const INSTALL: &str = "uv python install 3.13";
    match (system.has)("uv") {
        true => format!("run `{INSTALL} && uv python update-shell`, and open a new shell"),
        false => {
            let get_uv = script(system, "https://astral.sh/uv/install.sh", "");
            format!("{get_uv}, and in a new shell `{INSTALL}`")
        }
    }
}

pub fn docker(system: &System) -> String {
    let guide = || "install it as https://docs.docker.com/get-docker/ describes".to_owned();
    let package = match system.family {
        Mac if (system.has)("brew") => return run("brew install --cask docker-desktop".to_owned()),
        NixOs => return "set `virtualisation.docker.enable = true`".to_owned(),
        Debian => "docker.io",
        Fedora => "moby-engine",
        Amazon | Suse | Arch | Alpine => "docker",
        Mac | Enterprise | Other => return guide(),
    };
    system.install(package).map_or_else(guide, run)
}

pub fn docker_daemon(system: &System) -> String {
    match system.family {
        Mac if (system.has)("colima") => run("colima start".to_owned()),
        Mac if (system.has)("orb") => run("orb start".to_owned()),
        Mac => run("open -a Docker".to_owned()),
        _ if system.runs_systemd => run(system.as_root("systemctl start docker")),
        Alpine => run(system.as_root("rc-service docker start")),
        Debian => run(system.as_root("service docker start")),
        _ => run(system.as_root("dockerd")) + " in another terminal",
    }
}

pub fn docker_permission(system: &System) -> String {
    let join = match system.family {
        Mac => return docker_daemon(system),
        NixOs => "add \"docker\" to your user's `extraGroups`".to_owned(),
        Alpine => run(system.as_root("addgroup \"$USER\" docker")),
        _ => run(system.as_root("usermod -aG docker \"$USER\"")),
    };
    join + ", and log in again"
}

pub fn nix(system: &System) -> String {
    // The installer refuses root without the daemon, and the daemon where SELinux is enforcing.
    let has_selinux = matches!(system.family, Fedora | Enterprise);
    let has_daemon = system.family == Mac || system.is_root || system.runs_systemd && !has_selinux;
    let mode = match has_daemon {
        true => " -s -- --daemon",
        false => " -s -- --no-daemon",
    };
    script(system, "https://nixos.org/nix/install", mode) + ", and open a new shell"
}
