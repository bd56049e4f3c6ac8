//! What kind of machine this is, as far as remedies depend on it.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Mac,
    /// With Ubuntu and their derivatives.
    Debian,
    Fedora,
    /// Red Hat's, and its rebuilds.
    Enterprise,
    Amazon,
    Suse,
    Arch,
    Alpine,
    NixOs,
    Other,
}

pub struct System {
    pub family: Family,
    /// The distribution's own name and first number, such as `ubuntu` and 24.
    pub id: String,
    pub release: Option<u32>,
    pub is_root: bool,
    pub runs_systemd: bool,
    /// Whether a program is on `PATH`.
    pub has: fn(&str) -> bool,
}

impl System {
    pub fn here() -> Self {
        let os_release = match cfg!(target_os = "macos") {
            true => "ID=macos".to_owned(),
            false => std::fs::read_to_string("/etc/os-release").unwrap_or_default(),
        };
        Self {
            is_root: rustix::process::geteuid().is_root(),
            runs_systemd: Path::new("/run/systemd/system").is_dir(),
            has: |program| which::which(program).is_ok(),
            ..Self::described_by(&os_release)
        }
    }

    /// For an ordinary user, with `curl` as the only tool.
    pub fn described_by(os_release: &str) -> Self {
        let field = |name: &str| {
            let mut pairs = os_release.lines().filter_map(|line| line.split_once('='));
            let pair = pairs.find(|(key, _)| *key == name);
            pair.map_or("", |(_, value)| value.trim_matches(['"', '\'']))
        };
        let mut names = [field("ID")].into_iter().chain(field("ID_LIKE").split(' '));
        let family = names.find_map(family).unwrap_or(Family::Other);
        Self {
            family,
            id: field("ID").to_owned(),
            release: (field("VERSION_ID").split('.').next()).and_then(|first| first.parse().ok()),
            is_root: false,
            runs_systemd: !matches!(family, Family::Mac | Family::Alpine),
            has: |program| program == "curl",
        }
    }

    /// A container's root seldom has `sudo`.
    pub fn as_root(&self, command: &str) -> String {
        match self.is_root {
            true => command.to_owned(),
            false => format!("sudo {command}"),
        }
    }

    /// The command that installs these packages, where the kit knows the package manager.
    pub fn install(&self, packages: &str) -> Option<String> {
        let manager = match self.family {
            Family::Debian => "apt-get install",
            Family::Fedora | Family::Enterprise | Family::Amazon => "dnf install",
            Family::Suse => "zypper install",
            Family::Arch => "pacman -Syu --needed",
            Family::Alpine => "apk add",
            Family::Mac | Family::NixOs | Family::Other => return None,
        };
        let install = self.as_root(&format!("{manager} {packages}"));
        Some(match self.family {
            // A fresh image has no package lists.
            Family::Debian => format!("{} && {install}", self.as_root("apt-get update")),
            _ => install,
        })
    }
}

fn family(name: &str) -> Option<Family> {
    Some(match name {
        "macos" => Family::Mac,
        "debian" | "ubuntu" => Family::Debian,
        "fedora" => Family::Fedora,
        "rhel" | "centos" | "ol" => Family::Enterprise,
        "amzn" => Family::Amazon,
        "suse" | "opensuse" => Family::Suse,
        "arch" => Family::Arch,
        "alpine" => Family::Alpine,
        "nixos" => Family::NixOs,
        _ => return None,
    })
}
