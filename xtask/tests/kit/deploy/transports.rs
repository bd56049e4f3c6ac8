//! The ways to a node's files and to its SQL.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::builds::{Build, Release};
use super::cluster::Cluster;
use crate::support::run;

#[test]
fn staging_is_parallel_and_all_of_it_comes_before_any_switch() {
    let cluster = Cluster::start(3);
    // No upload goes on until all three have begun.
    cluster.hook(
        r#"echo "$@" >>arguments
           if [ $step = upload ]; then
               touch uploading-$node
               until [ "$(echo uploading-*)" = "uploading-n0 uploading-n1 uploading-n2" ]; do sleep 0.05; done
           fi
           case "$*" in *" write "*".trial_function.xml "[1-9]*) echo trial >>order ;; esac
           [ -z "$is_switch" ] || echo switch-$node >>order
           echo "a login banner"
           env | grep "^PASSWORD_${node#n}=" >>passwords"#,
    );
    // Three nodes under this limit stand for a hundred under the usual one.
    let build = Build::new(Release::First);
    let deploy = cluster.deploy_command(&build, "");
    run(Command::new("sh")
        .args(["-c", r#"ulimit -Sn 20 && exec "$@""#, "sh"])
        .arg(deploy.get_program())
        .args(deploy.get_args())
        .envs(cluster.environment.iter().cloned())
        .current_dir(cluster.path("")))
    .exited(0);
    let read = |name: &str| std::fs::read_to_string(cluster.path(name)).unwrap();
    assert_eq!(
        read("order"),
        "trial\ntrial\ntrial\nswitch-n0\nswitch-n1\nswitch-n2\n"
    );
    assert_eq!(read("passwords"), "");
    assert!(!read("arguments").contains(cluster.nodes[0].client().password()));
}

#[test]
#[ignore = "slow tier: needs busybox"]
fn busybox_alone_is_enough() {
    let cluster = Cluster::start(1);
    let applets = cluster.path("applets");
    std::fs::create_dir(&applets).unwrap();
    run(Command::new("busybox")
        .args(["--install", "-s"])
        .arg(&applets))
    .exited(0);
    cluster
        .configure(|_, node| node["exec"] = json!(format!("env -i 'PATH={}'", applets.display())));
    let [first, second] = [Release::First, Release::Grown].map(Build::new);
    cluster.deploy(&first).exited(0);
    cluster.deploy(&second).exited(0);
    cluster.run("rollback all").exited(0);
    cluster.run("status all").exited(0);
    cluster.assert_serves(&first);
    cluster.assert_tidy();
}

struct Proxy(Child);

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "slow tier: needs openssl"]
fn https_is_verified_against_the_given_authority() {
    let cluster = Cluster::start(1);
    let certificate = |name: &str, words: &str| {
        let common = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let files = format!("-subj /CN={name} -keyout {name}.key -out {name}.pem");
        let words = format!("{common} {files} {words}");
        let mut openssl = Command::new("openssl");
        run(openssl
            .args(words.split_whitespace())
            .current_dir(cluster.path("")))
        .exited(0);
    };
    certificate("authority", "");
    certificate("stranger", "");
    certificate(
        "server",
        "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE \
         -addext subjectAltName=IP:127.0.0.1 -addext extendedKeyUsage=serverAuth",
    );
    let backend = cluster.nodes[0].client().url().port().unwrap().to_string();
    let mut python = Command::new("python3");
    python
        .args([
            "-c",
            include_str!("tls_proxy.py"),
            "server.pem",
            "server.key",
            &backend,
        ])
        .current_dir(cluster.path(""))
        .stdout(Stdio::piped());
    let mut proxy = Proxy(python.spawn().unwrap());
    let mut lines = BufReader::new(proxy.0.stdout.take().unwrap()).lines();
    let port = lines.next().unwrap().unwrap();
    cluster.configure(|_, node| node["url"] = json!(format!("https://127.0.0.1:{port}")));

    let build = Build::new(Release::First);
    let trusting = |authority: &str| {
        let mut deploy = cluster.deploy_command(&build, "");
        run(deploy
            .env("SSL_CERT_FILE", authority)
            .env_remove("SSL_CERT_DIR"))
    };
    trusting("stranger.pem")
        .exited(1)
        .said("invalid peer certificate");
    trusting("authority.pem").exited(0);
    cluster.assert_serves(&build);
}
