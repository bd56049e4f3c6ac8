//! Building for a platform other than this machine's: its triple, its linker, what to install.

use anyhow::{Result, bail};

/// The Linux triple that this machine most easily builds for.
///
/// glibc's allocator and `memcpy` are the faster, but only Linux packages a static glibc for cross
/// builds. Rust's musl targets bring their own libc, so a Mac needs nothing beyond `rustup`.
pub fn linux_target(processor: &str) -> String {
    let has_glibc = cfg!(all(target_os = "linux", target_env = "gnu"));
    let libc = if has_glibc { "gnu" } else { "musl" };
    format!("{processor}-unknown-linux-{libc}")
}

pub struct Cross<'a> {
    host: &'a str,
    processor: &'a str,
    libc: &'a str,
}

impl<'a> Cross<'a> {
    /// `None` when the target is the host.
    pub fn new(host: &'a str, target: &'a str) -> Result<Option<Self>> {
        match target.split_once("-unknown-linux-") {
            _ if target == host => Ok(None),
            Some((processor @ ("x86_64" | "aarch64"), libc @ ("gnu" | "musl"))) => Ok(Some(Self {
                host,
                processor,
                libc,
            })),
            _ => bail!(
                "cannot build for {target:?}: the targets are x86_64-unknown-linux-gnu and \
                 aarch64-unknown-linux-gnu, or the same with -musl"
            ),
        }
    }

    /// A `--config` for cargo. It is keyed by `cfg`, so a linker that the user has set for the
    /// triple takes precedence.
    pub fn linker_config(&self) -> String {
        let Self {
            processor, libc, ..
        } = self;
        let platform = format!(
            r#"cfg(all(target_arch = "{processor}", target_os = "linux", target_env = "{libc}"))"#
        );
        format!("target.'{platform}'.linker='{}'", self.linker())
    }

    /// What to do when the linker that the kit would use is not there.
    pub fn missing_linker(&self) -> Option<String> {
        (self.libc == "gnu" && which::which(self.linker()).is_err()).then(|| self.linker_advice())
    }

    fn linker(&self) -> String {
        match self.libc {
            "gnu" => format!("{}-linux-gnu-gcc", self.processor),
            // It comes with Rust.
            _ => "rust-lld".to_owned(),
        }
    }

    fn linker_advice(&self) -> String {
        let (linker, processor) = (self.linker(), self.processor);
        if !self.host.contains("-linux") {
            let musl = format!("{processor}-unknown-linux-musl");
            return format!(
                "{linker} is not on PATH. The musl target needs no linker: \
                 run `rustup target add {musl}` and pass --target {musl}"
            );
        }
        let packages = match processor {
            "aarch64" => "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
            _ => "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
        };
        format!("{linker} is not on PATH. On Debian and Ubuntu, run `apt install {packages}`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAC: &str = "aarch64-apple-darwin";

    fn cross(host: &'static str, target: &'static str) -> Cross<'static> {
        Cross::new(host, target).unwrap().unwrap()
    }

    #[test]
    fn a_mac_links_musl_with_what_rust_brings() {
        let musl = cross(MAC, "aarch64-unknown-linux-musl");
        assert!(musl.linker_config().ends_with(".linker='rust-lld'"));
        assert_eq!(musl.missing_linker(), None);
        let advice = cross(MAC, "x86_64-unknown-linux-gnu").linker_advice();
        assert!(advice.contains("`rustup target add x86_64-unknown-linux-musl`"));
        assert!(Cross::new(MAC, MAC).unwrap().is_none());
    }

    #[test]
    fn linux_is_told_the_packages() {
        let (intel, arm) = ("x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu");
        let advice = |host, target| cross(host, target).linker_advice();
        assert!(advice(intel, arm).contains("apt install gcc-aarch64-linux-gnu"));
        assert!(advice(arm, intel).contains("apt install gcc-x86-64-linux-gnu"));
    }
}
