//! A running `cargo udf dev`, and what it has said.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use clickhouse_udf_kit::testing::Client;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::wait_until;

pub struct DevSession {
    child: Child,
    /// Stdout and stderr together.
    output: Arc<Mutex<Vec<u8>>>,
    /// Where the last `expect` ended.
    read: usize,
}

impl DevSession {
    /// Returns once the server is serving.
    pub fn start(mut command: Command) -> Self {
        let (mut reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped());
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let child = command.spawn().unwrap();
        drop(command);
        let output = Arc::<Mutex<Vec<u8>>>::default();
        let sink = output.clone();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..length]);
            }
        });
        let mut session = Self {
            child,
            output,
            read: 0,
        };
        session.expect("serving build");
        session
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    pub fn send(&mut self, text: &str) -> &mut Self {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(text.as_bytes()).unwrap();
        self
    }

    pub fn close_input(&mut self) -> &mut Self {
        self.child.stdin.take();
        self
    }

    /// Waits for this text, after what was last expected.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        wait_until(&format!("dev says {text:?}"), || {
            let found = self.output()[self.read..].find(text);
            self.read += found.map_or(0, |start| start + text.len());
            found.is_some()
        });
        self
    }

    /// The rest of the line that starts with this label.
    pub fn announced(&self, label: &str) -> String {
        let output = self.output();
        let rest = output.lines().find_map(|line| line.strip_prefix(label));
        rest.unwrap().trim().to_owned()
    }

    pub fn connection_file(&self) -> PathBuf {
        self.announced("python:").split('"').nth(1).unwrap().into()
    }

    pub fn client(&self) -> Client {
        let json = std::fs::read(self.connection_file()).unwrap();
        let connection: serde_json::Value = serde_json::from_slice(&json).unwrap();
        let password = connection["password"].as_str().unwrap();
        Client::new(&self.announced("url:"), "default", password).unwrap()
    }

    pub fn interrupt(&mut self) -> &mut Self {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        self
    }

    #[track_caller]
    pub fn exited(&mut self, status: i32) {
        wait_until("dev ends", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(status));
    }
}

impl Drop for DevSession {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.interrupt();
            let _ = self.child.wait();
        }
        if std::thread::panicking() {
            eprintln!("dev said:\n{}", self.output());
        }
    }
}
