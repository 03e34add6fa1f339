//! A repository on a forge, on loopback, and the people who work in it.
//!
//! A test is written once, and runs on a real Gitea or on a scripted GitHub:
//!
//! ```ignore
//! let Some(hub) = Hub::start(kind) else { return };
//! let mut world = World::project();
//! hub.adopt(&mut world);
//! let issue = hub.open_issue(Who::Stranger, "Add a cart", "It needs totals.");
//! hub.label(Who::Maintainer, issue, "ralph");
//! hub.inject(1, "POST /pulls", Fault::DropAfter);
//! ```
//!
//! Each request passes the `front`, which counts Ralph's and can make them fail. The people act
//! through the same API as Ralph, in `people`. A push must be below git's 1 MB for one request.

mod front;
mod gitea;
mod github;
mod people;
mod team;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use ralph::policy::forge::Kind;
use serde_json::{Value, json};

pub use self::front::Fault;
use self::front::Front;
use self::gitea::Gitea;
use self::github::GitHub;
#[allow(unused_imports, reason = "the benchmarks use only a part of the kit")]
pub use self::team::{LABEL, Team, WORK};
use super::World;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    /// The repository's owner.
    Maintainer,
    /// Someone who can only read.
    Stranger,
    /// The account whose token Ralph gets. It can write, and is no admin.
    Bot,
}

impl Who {
    const ALL: [Self; 3] = [Self::Maintainer, Self::Stranger, Self::Bot];

    pub fn login(self) -> &'static str {
        match self {
            Self::Maintainer => "maintainer",
            Self::Stranger => "stranger",
            Self::Bot => "bot",
        }
    }
}

#[derive(Clone)]
enum Server {
    GitHub(Arc<GitHub>),
    Gitea(&'static Gitea),
}

impl Server {
    fn token(&self, who: Who) -> String {
        match self {
            Self::GitHub(_) => github::token_of(who.login()),
            Self::Gitea(gitea) => gitea.token(who),
        }
    }
}

/// A public repository, empty at first, whose default branch is `main`.
///
/// Dropping it fails the test if anything broke GitHub's description of its API.
pub struct Hub {
    pub kind: Kind,
    /// The forge's front page.
    pub web: String,
    /// The repository's owner and name, with a slash between them.
    pub repository: String,
    server: Server,
    front: Arc<Front>,
}

impl Hub {
    /// Makes a repository. If it is to be on Gitea and that is not installed, the test is skipped.
    pub fn start(kind: Kind) -> Option<Self> {
        let (server, name) = match kind {
            Kind::GitHub => (Server::GitHub(GitHub::start()), github::NAME.to_owned()),
            Kind::Gitea => (Server::Gitea(Gitea::shared()?), gitea::new_name()),
        };
        let (front, web) = Front::start(server.clone());
        let hub = Self {
            kind,
            web,
            repository: format!("{}/{name}", Who::Maintainer.login()),
            server,
            front,
        };
        if kind == Kind::Gitea {
            let repository = json!({ "name": name, "default_branch": "main" });
            hub.call_api(Who::Maintainer, "POST", "/user/repos", repository);
            let access = json!({ "permission": "write" });
            hub.call(Who::Maintainer, "PUT", "/collaborators/bot", access);
        }
        Some(hub)
    }

    /// Makes this the `origin` of a world's repository, pushes `main`, and gives Ralph the bot's
    /// token. Ralph also needs the setting `forge`, whose value is [`Self::kind`].
    pub fn adopt(&self, world: &mut World) {
        world.sh(&format!("git remote add origin {}", self.origin()));
        let url = self.origin_for(Who::Maintainer);
        world.sh(&format!("git push -q {url} main && git fetch -q origin"));
        self.await_first_push();
        world.set(self.token_variable(), self.token(Who::Bot));
    }

    /// Returns the URL from which anyone can fetch. A push needs a token.
    pub fn origin(&self) -> String {
        format!("{}/{}.git", self.web, self.repository)
    }

    /// Returns that URL with someone's credentials in it.
    pub fn origin_for(&self, who: Who) -> String {
        let credentials = format!("://{}:{}@", who.login(), self.token(who));
        self.origin().replace("://", &credentials)
    }

    pub fn token(&self, who: Who) -> String {
        self.server.token(who)
    }

    pub fn token_variable(&self) -> &'static str {
        match self.kind {
            Kind::GitHub => "GH_TOKEN",
            Kind::Gitea => "GITEA_TOKEN",
        }
    }

    /// Returns the token that a job of Actions would get. `main` must exist.
    pub fn actions_token(&self) -> String {
        match self.kind {
            Kind::GitHub => github::token_of(github::ACTIONS_LOGIN),
            Kind::Gitea => self.start_gitea_job().token,
        }
    }

    /// Returns the requests to the API since the last call, such as `GET /api/v3/user`. Those of
    /// the maintainer and the stranger are left out.
    pub fn take_requests(&self) -> Vec<String> {
        self.front.take_requests()
    }

    /// Makes the next `times` of those requests fail that have all the words of `matching`, such
    /// as `POST /comments`. With no words, every request matches.
    pub fn inject(&self, times: usize, matching: &str, fault: Fault) {
        self.front.inject(times, matching, fault);
    }

    /// Drops the faults that are still to come.
    pub fn heal(&self) {
        self.front.heal();
    }

    /// Returns the scripted GitHub, for what only that can do.
    pub fn github(&self) -> &GitHub {
        match &self.server {
            Server::GitHub(github) => github,
            Server::Gitea(_) => panic!("this repository is on Gitea"),
        }
    }

    /// Calls the API at a path below the repository, which must succeed. A body of null is not sent.
    #[track_caller]
    pub fn call(&self, who: Who, method: &str, path: &str, body: Value) -> Value {
        let path = format!("/repos/{}{path}", self.repository);
        self.call_api(who, method, &path, body)
    }

    /// Does the same at any path of the API.
    #[track_caller]
    pub fn call_api(&self, who: Who, method: &str, path: &str, body: Value) -> Value {
        let version = match self.kind {
            Kind::GitHub => "v3",
            Kind::Gitea => "v1",
        };
        let url = format!("{}/api/{version}{path}", self.web);
        let authorization = format!("Bearer {}", self.token(who));
        send(method, &url, &[("authorization", &authorization)], &body)
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        if let Server::GitHub(github) = &self.server {
            let violations = github.take_violations().join("\n");
            if std::thread::panicking() {
                eprintln!("{violations}");
            } else {
                assert!(violations.is_empty(), "GitHub's API differs:\n{violations}");
            }
        }
    }
}

#[track_caller]
fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &Value) -> Value {
    let mut request = ureq::http::Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let config = ureq::Agent::config_builder().http_status_as_error(false);
    let agent: ureq::Agent = config.proxy(None).build().into();
    let response = if body.is_null() {
        agent.run(request.body("").unwrap())
    } else {
        let request = request.header("content-type", "application/json");
        agent.run(request.body(body.to_string()).unwrap())
    };
    let mut response = response.unwrap();
    let text = response.body_mut().read_to_string().unwrap();
    let status = response.status();
    assert!(status.is_success(), "{method} {url}: {status} {text}");
    serde_json::from_str(&text).unwrap_or_default()
}

/// Prepares a program that gets nothing of the machine's environment but its PATH.
fn bare_command(program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", folder)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder);
    command
}

/// Runs git as someone. Returns its stdout without the final newline, or else its stderr.
fn git(folder: &Path, login: &str, arguments: &[&str]) -> Result<String, String> {
    let mut git = bare_command("git", folder);
    git.args(["-c", &format!("user.name={login}")]);
    git.args(["-c", &format!("user.email={login}@example.com")]);
    let output = git.args(arguments).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
}
