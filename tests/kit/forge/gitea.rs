//! A real Gitea. All the tests of one process share it, each with a repository of its own.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Hub, Who, bare_command, send};
use crate::kit::http::Request;
use crate::kit::{find_tool, skip, until};

/// Runs Gitea until its own input closes, which happens however the tests' process ends.
const WATCHDOG: &str = r#"
    "$@" web >gitea.log 2>&1 </dev/null &
    read -r _
    kill -9 $!
    wait
    rm -rf "$HOME"
"#;
/// The least that Ralph's token needs.
const BOT_SCOPES: &str = "write:repository,write:issue,read:user";
const WORKFLOW: &str = indoc! {"
    on: push
    jobs:
      test:
        runs-on: scripted
        steps:
          - run: make test
"};

pub(super) struct Gitea {
    socket: PathBuf,
    /// In the order of [`Who::ALL`].
    tokens: [String; 3],
    _watchdog: Child,
}

/// Returns a name that no other repository has.
pub(super) fn new_name() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    format!("shop-{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

impl Gitea {
    pub fn shared() -> Option<&'static Self> {
        static SHARED: OnceLock<Gitea> = OnceLock::new();
        let Some(program) = find_tool("gitea") else {
            return skip("gitea is not installed");
        };
        Some(SHARED.get_or_init(|| Self::start(&program)))
    }

    fn start(program: &Path) -> Self {
        let folder = TempDir::with_prefix("ralph-gitea-").unwrap().keep();
        let socket = folder.join("socket");
        fs::write(folder.join("app.ini"), settings(&folder, &socket)).unwrap();
        let with_gitea = |script: &str| {
            let mut shell = bare_command("/bin/sh", &folder);
            shell.env("USER", "git").args(["-c", script, "sh"]);
            shell.arg(program).arg("--work-path").arg(&folder);
            shell.arg("--config").arg(folder.join("app.ini"));
            shell
        };

        let watchdog = with_gitea(WATCHDOG)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        until("Gitea listens", || UnixStream::connect(&socket).is_ok());
        Self {
            tokens: Who::ALL.map(|who| add_user(with_gitea(r#"exec "$@""#), who)),
            socket,
            _watchdog: watchdog,
        }
    }

    pub fn token(&self, who: Who) -> String {
        self.tokens[who as usize].clone()
    }

    /// Passes a request on, and returns the bytes of the response.
    pub fn answer(&self, request: &Request) -> Vec<u8> {
        let mut head = format!("{} {} HTTP/1.1\r\n", request.method, request.path);
        for (name, value) in &request.headers {
            if name != "connection" {
                head += &format!("{name}: {value}\r\n");
            }
        }
        head += "connection: close\r\n\r\n";

        let mut gitea = UnixStream::connect(&self.socket).unwrap();
        let mut response = Vec::new();
        // Gitea may refuse a request, and hang up, before it has read all of it.
        let _ = gitea.write_all(&[head.as_bytes(), &request.body].concat());
        let _ = gitea.read_to_end(&mut response);
        response
    }
}

fn settings(folder: &Path, socket: &Path) -> String {
    let folder = folder.display();
    let socket = socket.display();
    formatdoc! {"
        I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
        [server]
        PROTOCOL = http+unix
        HTTP_ADDR = {socket}
        ROOT_URL = http://localhost/
        PUBLIC_URL_DETECTION = auto
        DISABLE_SSH = true
        OFFLINE_MODE = true
        [database]
        DB_TYPE = sqlite3
        PATH = {folder}/gitea.db
        SQLITE_JOURNAL_MODE = WAL
        SQLITE_TIMEOUT = 60000
        [security]
        INSTALL_LOCK = true
        PASSWORD_HASH_ALGO = pbkdf2$2$50
        [queue]
        TYPE = channel
        [indexer]
        ISSUE_INDEXER_TYPE = db
        [cron.update_checker]
        ENABLED = false
        [log]
        LEVEL = warn
    "}
}

/// Makes an account, and returns its token.
fn add_user(mut gitea: Command, who: Who) -> String {
    let login = who.login();
    let scopes = if who == Who::Bot { BOT_SCOPES } else { "all" };
    gitea.args(["admin", "user", "create", "--username", login]);
    gitea.args(["--email", &format!("{login}@example.com")]);
    gitea.args(["--random-password", "--must-change-password=false"]);
    gitea.args(["--access-token", "--access-token-scopes", scopes]);
    let output = gitea.output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    let line = stdout.lines().find(|line| line.starts_with("Access token"));
    let token = line.and_then(|line| line.split_whitespace().last());
    token.unwrap_or_else(|| panic!("{output:?}")).to_owned()
}

/// A job of Gitea Actions, for which the test stands in as the runner.
pub struct GiteaJob {
    pub commit: String,
    /// The job's own token. It works until the job ends.
    pub token: String,
    id: Value,
    service: String,
    runner: Value,
}

impl Hub {
    /// Pushes a workflow to a branch of its own, and takes the job that the push starts.
    pub fn start_gitea_job(&self) -> GiteaJob {
        let path = "/actions/runners/registration-token";
        let token = &self.call(Who::Maintainer, "POST", path, Value::Null)["token"];
        let service = format!("{}/api/actions/runner.v1.RunnerService", self.web);
        let details = json!({ "name": "scripted", "token": token, "labels": ["scripted"] });
        let runner = send("POST", &format!("{service}/Register"), &[], &details)["runner"].take();

        let file = ".gitea/workflows/test.yml";
        let mut job = GiteaJob {
            commit: self.commit(Who::Maintainer, "with-workflow", file, WORKFLOW),
            token: String::new(),
            id: Value::Null,
            service,
            runner,
        };
        let mut task = Value::Null;
        until("Gitea hands out the job", || {
            task = job.call("FetchTask", json!({}))["task"].take();
            !task.is_null()
        });
        job.token = task["context"]["token"].as_str().unwrap().to_owned();
        job.id = task["id"].take();
        job
    }
}

impl GiteaJob {
    pub fn fail(self, log: &str) {
        let row = |line| json!({ "time": chrono::Utc::now(), "content": line });
        let rows: Vec<Value> = log.lines().map(row).collect();
        let log = json!({ "taskId": self.id, "rows": rows, "noMore": true });
        self.call("UpdateLog", log);
        let state = json!({ "id": self.id, "result": "RESULT_FAILURE" });
        self.call("UpdateTask", json!({ "state": state }));
    }

    fn call(&self, method: &str, body: Value) -> Value {
        let headers = [
            ("x-runner-uuid", self.runner["uuid"].as_str().unwrap()),
            ("x-runner-token", self.runner["token"].as_str().unwrap()),
        ];
        send(
            "POST",
            &format!("{}/{method}", self.service),
            &headers,
            &body,
        )
    }
}
