//! A real ntfy server on loopback, and a phone that is subscribed to its one topic.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{find_tool, json_lines, skip, until};

const TOKEN: &str = "tk_0123456789abcdefghijklmnopqrs";
/// The server wants a password's hash for each user, though no test signs in with one.
const ANY_HASH: &str = "$2a$10$YLiO8U21sX1uhZamTLJXHuxgVC0Z/GKISibrKCLohPgtG7yIxSk4C";

pub struct Ntfy {
    program: PathBuf,
    address: String,
    folder: TempDir,
    server: Option<Child>,
}

impl Ntfy {
    /// Makes a server that lets in only the holder of its token. It is not started yet.
    pub fn stopped() -> Option<Self> {
        let Some(program) = find_tool("ntfy") else {
            return skip("ntfy is not installed");
        };
        let free_port = TcpListener::bind("127.0.0.1:0").unwrap();
        Some(Self {
            program,
            address: free_port.local_addr().unwrap().to_string(),
            folder: TempDir::new().unwrap(),
            server: None,
        })
    }

    pub fn running() -> Option<Self> {
        let mut ntfy = Self::stopped()?;
        ntfy.start();
        Some(ntfy)
    }

    pub fn start(&mut self) {
        let folder = self.folder.path();
        let server = Command::new(&self.program)
            .args(["serve", "--listen-http", &self.address])
            .args(["--auth-default-access", "deny-all"])
            .args(["--auth-users", &format!("owner:{ANY_HASH}:admin")])
            .args(["--auth-tokens", &format!("owner:{TOKEN}")])
            .args(["--auth-file", "users.db", "--cache-file", "messages.db"])
            .args(["--visitor-request-limit-burst", "100000"])
            .env_clear()
            .current_dir(folder)
            .stderr(Stdio::null())
            .spawn();
        self.server = Some(server.unwrap());
        until("ntfy listens", || TcpStream::connect(&self.address).is_ok());
    }

    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            let _ = server.kill();
            let _ = server.wait();
        }
    }

    /// Returns the flags with which Ralph uses the topic.
    pub fn flags(&self) -> String {
        format!("--ntfy {} --ntfy-token {TOKEN}", self.topic())
    }

    fn topic(&self) -> String {
        format!("http://{}/shop", self.address)
    }

    /// Waits for a message that has this text, and returns it.
    pub fn await_message(&self, text: &str) -> Value {
        let mut found = None;
        until(&format!("`{text}` is on the topic"), || {
            let request = ureq::get(format!("{}/json?poll=1", self.topic()));
            let response = request
                .header("Authorization", format!("Bearer {TOKEN}"))
                .call();
            let messages = json_lines(&response.unwrap().body_mut().read_to_string().unwrap());
            let has_it = |one: &Value| {
                one["message"]
                    .as_str()
                    .is_some_and(|all| all.contains(text))
            };
            found = messages.into_iter().find(has_it);
            found.is_some()
        });
        found.unwrap()
    }

    /// Does what a phone does when a message's button with this label is pressed.
    pub fn press(&self, message: &Value, label: &str) {
        let mut buttons = message["actions"].as_array().unwrap().iter();
        let button = buttons.find(|button| button["label"] == label).unwrap();
        let mut request = ureq::post(button["url"].as_str().unwrap());
        for (name, value) in button["headers"].as_object().unwrap() {
            request = request.header(name, value.as_str().unwrap());
        }
        request.send(button["body"].as_str().unwrap()).unwrap();
    }

    pub fn post(&self, text: &str) {
        let request = ureq::post(self.topic()).header("Authorization", format!("Bearer {TOKEN}"));
        request.send(text).unwrap();
    }
}

impl Drop for Ntfy {
    fn drop(&mut self) {
        self.stop();
    }
}
