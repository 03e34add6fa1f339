//! Finds the token for a forge, and keeps it out of sight.

use std::fmt;
use std::process::Stdio;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::location::{Location, is_run_by_github};
use crate::error::problem;
use crate::policy::forge::Kind;

/// Every variable that a token may come from.
pub const TOKEN_VARIABLES: [&str; 5] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITEA_TOKEN",
];
const HIDDEN: &str = "[token]";
/// `gh` may wait for a keyring that nobody unlocks.
const GH_LIMIT: Duration = Duration::from_secs(15);

/// A secret for signing in to a forge. Printing it shows only where it came from.
#[derive(Clone)]
pub struct Token {
    secret: String,
    origin: String,
}

impl Token {
    /// Makes a token. `origin` says where it came from, for error messages.
    pub fn new(secret: &str, origin: &str) -> Result<Self> {
        let secret = secret.trim();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(problem(
                format!("what {origin} holds is not a token"),
                "give the token alone, with no spaces or line breaks in it",
            ));
        }
        Ok(Self {
            secret: secret.to_owned(),
            origin: origin.to_owned(),
        })
    }

    /// Finds the token for a forge in Ralph's environment, or else asks GitHub's `gh`.
    pub async fn find(location: &Location) -> Result<Self> {
        let read = |name: &str| std::env::var(name).ok().filter(|it| !it.trim().is_empty());
        for name in variables_for(location, read("GITHUB_SERVER_URL").as_deref()) {
            if let Some(secret) = read(name) {
                return Self::new(&secret, name);
            }
        }

        let host = location.host();
        let hint = match location.kind {
            Kind::GitHub => {
                if let Some(secret) = ask_gh(&host).await {
                    return Self::new(&secret, "`gh auth token`");
                }
                format!("set GH_TOKEN, or run `gh auth login --hostname {host}`")
            }
            Kind::Gitea => format!(
                "make one at {}/user/settings/applications, and set GITEA_TOKEN",
                location.web
            ),
        };
        Err(problem(format!("there is no token for {host}"), hint))
    }

    /// Returns where the token came from, such as `GH_TOKEN`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Returns each form in which the token could turn up in text, so that it can be masked.
    pub fn forms_to_mask(&self) -> [String; 2] {
        [self.secret.clone(), self.basic_credentials()]
    }

    /// Returns the variables with which one git command signs in to the forge over HTTP. Git's
    /// hooks inherit them, so run that command without hooks.
    pub fn git_environment(&self, location: &Location) -> Vec<(String, String)> {
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok();
        let first: usize = inherited.and_then(|it| it.parse().ok()).unwrap_or(0);
        let header = format!("Authorization: Basic {}", self.basic_credentials());
        let settings = [
            // An empty value drops the header that `actions/checkout` leaves, as two are refused.
            ("extraheader", ""),
            ("extraheader", &header),
            // Git would send the header to wherever it is redirected.
            ("followRedirects", "false"),
        ];

        let count = first + settings.len();
        let mut variables = vec![("GIT_CONFIG_COUNT".to_owned(), count.to_string())];
        for (index, (key, value)) in (first..).zip(settings) {
            let key = format!("http.{}/.{key}", location.web);
            variables.push((format!("GIT_CONFIG_KEY_{index}"), key));
            variables.push((format!("GIT_CONFIG_VALUE_{index}"), value.to_owned()));
        }
        variables
    }

    pub(super) fn authorization(&self) -> String {
        format!("Bearer {}", self.secret)
    }

    pub(super) fn hide_in(&self, text: &str) -> String {
        text.replace(&self.basic_credentials(), HIDDEN)
            .replace(&self.secret, HIDDEN)
    }

    fn basic_credentials(&self) -> String {
        BASE64_STANDARD.encode(format!("x-access-token:{}", self.secret))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the token from {}", self.origin)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Returns the variables whose token may go to this forge, best first.
///
/// A token for one kind of forge never goes to the other. In Actions, on either kind,
/// `GITHUB_TOKEN` belongs to the server that runs the job.
fn variables_for(location: &Location, actions_server: Option<&str>) -> Vec<&'static str> {
    let mut names = match location.kind {
        Kind::Gitea => vec!["GITEA_TOKEN"],
        Kind::GitHub if is_run_by_github(&location.host()) => vec!["GH_TOKEN"],
        Kind::GitHub => vec!["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN"],
    };
    let owns_github_token = match actions_server {
        Some(server) => location.is_host_of(server),
        None => location.kind == Kind::GitHub,
    };
    if owns_github_token {
        names.push("GITHUB_TOKEN");
    }
    names
}

/// Returns the token that `gh` has stored. It comes through a pipe, so that it is never in a file.
async fn ask_gh(host: &str) -> Option<String> {
    let mut gh = tokio::process::Command::new("gh");
    gh.args(["auth", "token", "--hostname", host]);
    // It would hand back a variable that was passed over.
    for name in TOKEN_VARIABLES {
        gh.env_remove(name);
    }
    let running = gh.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(GH_LIMIT, running).await.ok()?.ok()?;
    let secret = String::from_utf8(output.stdout).ok()?;
    output.status.success().then_some(secret)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::forge::{Hints, locate};

    #[rstest]
    #[case::github("github.com", None, &["GH_TOKEN", "GITHUB_TOKEN"])]
    #[case::github_from_another_servers_job("github.com", Some("https://gitea.com"), &["GH_TOKEN"])]
    #[case::gitea("gitea.com", None, &["GITEA_TOKEN"])]
    #[case::gitea_from_githubs_job("gitea.com", Some("https://github.com"), &["GITEA_TOKEN"])]
    #[case::gitea_from_its_own_job("gitea.com", Some("https://gitea.com"), &["GITEA_TOKEN", "GITHUB_TOKEN"])]
    fn a_token_goes_only_to_the_forge_that_it_is_for(
        #[case] host: &str,
        #[case] actions_server: Option<&str>,
        #[case] expected: &[&str],
    ) {
        let location = locate(&format!("git@{host}:ana/shop"), &Hints::default()).unwrap();
        assert_eq!(variables_for(&location, actions_server), expected);
    }

    #[test]
    fn printing_a_token_shows_only_its_origin() {
        let token = Token::new("s3cret\r\n", "GH_TOKEN").unwrap();

        assert_eq!(format!("{token:?}"), "the token from GH_TOKEN");
        assert_eq!(
            token.hide_in(&token.forms_to_mask().join(" ")),
            "[token] [token]"
        );
    }

    #[test]
    fn what_cannot_be_a_header_is_refused_without_being_quoted() {
        let error = Token::new("s3cret\nmore", "GH_TOKEN").unwrap_err();
        assert_eq!(error.to_string(), "what GH_TOKEN holds is not a token");
    }
}
