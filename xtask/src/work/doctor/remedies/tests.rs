use super::*;

const DEBIAN: &str = "VERSION_ID=\"12\"\nID=debian";
const SYSTEMS: [&str; 17] = [
    "ID=macos",
    DEBIAN,
    "VERSION_ID=\"11\"\nID=debian",
    "VERSION_ID=\"26.04\"\nID=ubuntu\nID_LIKE=debian",
    "VERSION_ID=\"20.04\"\nID=ubuntu\nID_LIKE=debian",
    "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\nVERSION_ID=\"22\"",
    "ID=fedora\nVERSION_ID=44",
    "ID=\"rhel\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"9.6\"",
    "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.6\"",
    "ID=\"almalinux\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"8.10\"",
    "ID=\"amzn\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"2023\"",
    "ID=\"opensuse-leap\"\nID_LIKE=\"suse opensuse\"\nVERSION_ID=\"15.6\"",
    "ID=\"opensuse-tumbleweed\"\nID_LIKE=\"opensuse suse\"\nVERSION_ID=\"20260101\"",
    "ID=arch",
    "ID=alpine\nVERSION_ID=3.23.0",
    "ID=nixos\nID_LIKE=\"\"\nVERSION_ID=\"26.05\"",
    "ID='gentoo'",
];

fn remedies(system: &System) -> Vec<String> {
    vec![
        rust(system),
        linker(system),
        cross_linker(system, "aarch64"),
        python(system),
        pip(system, 11, true),
        docker(system),
        docker_daemon(system),
        docker_permission(system),
        nix(system),
    ]
}

/// A few sorts of user on each system.
fn variants(os_release: &str) -> [System; 3] {
    let plain = || System::described_by(os_release);
    let root_in_a_container = System {
        is_root: true,
        runs_systemd: false,
        has: |_| false,
        ..plain()
    };
    let with_every_tool = System {
        has: |_| true,
        ..plain()
    };
    [plain(), root_in_a_container, with_every_tool]
}

#[test]
fn each_system_gets_its_own_remedies() {
    let mut page = String::new();
    for os_release in SYSTEMS {
        let system = System::described_by(os_release);
        let release = system.release.map(|release| format!(" {release}"));
        page += &format!("{}{}\n", system.id, release.unwrap_or_default());
        page.extend(remedies(&system).iter().map(|line| format!("  {line}\n")));
    }
    insta::assert_snapshot!(page);
}

#[test]
fn a_remedy_uses_only_tools_that_the_system_has() {
    for system in SYSTEMS.into_iter().flat_map(variants) {
        for remedy in remedies(&system) {
            let context = format!("{}: {remedy}", system.id);
            for (tool, may_be_used) in [
                ("sudo ", !system.is_root),
                ("apt-get ", system.family == Debian),
                (
                    "dnf ",
                    matches!(system.family, Fedora | Enterprise | Amazon),
                ),
                ("systemctl ", system.runs_systemd),
                ("run `brew ", system.family == Mac && (system.has)("brew")),
                ("run `rustup ", (system.has)("rustup")),
                ("run `uv ", (system.has)("uv")),
            ] {
                assert!(may_be_used || !remedy.contains(tool), "{context}");
            }
            let fetches = remedy.contains("curl --proto");
            let gets_curl = remedy.contains(" curl && ") || remedy.contains("install curl, ");
            assert_eq!(gets_curl, fetches && !(system.has)("curl"), "{context}");
        }
    }
}

#[test]
fn a_python_that_does_not_fit_is_not_installed_again() {
    let [plain, _, with_python] = variants(DEBIAN);
    assert!(python(&plain).ends_with(" install python3-venv`"));
    assert!(python(&with_python).starts_with("run `uv python install 3.13 "));
    assert!(pip(&with_python, 12, false).starts_with("run `uv python install 3.13 "));
}

fn commands(system: &System) -> Vec<String> {
    let remedies = remedies(system).join("\n");
    let quoted = remedies.split("run `").skip(1);
    let commands = quoted.map(|rest| rest.split('`').next().unwrap().to_owned());
    commands.collect()
}

/// With nothing on `PATH`, each shell only says what it would have run.
#[test]
#[ignore = "slow tier: needs zsh"]
fn zsh_reads_each_command_as_bash_does() {
    let systems = SYSTEMS.into_iter().flat_map(variants);
    let commands: Vec<String> = systems.flat_map(|system| commands(&system)).collect();
    let read_by = |shell: &str, handler: &str| {
        // The left of a pipe prints into the right, so their order is fixed.
        let handler = format!(r#"{handler}() {{ /bin/cat; printf '<%s>' "$@"; echo; }}"#);
        let script = format!("PATH=/nonexistent\n{handler}\n{}", commands.join("\n"));
        let shell = duct::cmd!(shell, "-c", script).stdin_null();
        shell.stderr_to_stdout().read().unwrap()
    };
    let by_bash = read_by("bash", "command_not_found_handle");
    assert!(
        by_bash.contains("<curl><--proto><=https><-sSfL>"),
        "{by_bash}"
    );
    assert_eq!(read_by("zsh", "command_not_found_handler"), by_bash);
}

#[test]
#[ignore = "slow tier: needs Debian or Ubuntu, with apt's package lists"]
fn apt_has_each_package() {
    let commands = commands(&System::described_by(DEBIAN));
    let lists = commands
        .iter()
        .filter_map(|command| command.split_once("apt-get install "));
    // One package is named for the Python that is installed.
    let probe = ["-c", "import sys; print(sys.version_info[1])"];
    let own = duct::cmd("/usr/bin/python3", probe).read().unwrap();
    let packages: Vec<String> = (lists.flat_map(|(_, list)| list.split(' ')))
        .map(|package| package.replace("3.11", &format!("3.{own}")))
        .collect();
    assert_eq!(packages.len(), 7, "{packages:?}");
    let found = duct::cmd("apt-cache", [&["show".to_owned()], &*packages].concat());
    let found = found.read().unwrap();
    for package in packages {
        assert!(
            found.contains(&format!("Package: {package}\n")),
            "{package}"
        );
    }
}
