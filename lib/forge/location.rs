//! Works out from a remote's URL which forge keeps the repository, and where its API is.

use anyhow::Result;

use crate::error::problem;
use crate::policy::forge::Kind;

const GITHUB_HOSTS: [&str; 3] = ["github.com", "www.github.com", "ssh.github.com"];
const GITHUB_CLOUD_SUFFIX: &str = ".ghe.com";
const GITEA_HOSTS: [&str; 2] = ["codeberg.org", "gitea.com"];

/// A repository on a forge. No URL here has credentials in it, or a slash at its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub kind: Kind,
    /// Such as `https://api.github.com`.
    pub api: String,
    /// Such as `https://github.com`.
    pub web: String,
    pub owner: String,
    pub name: String,
}

impl Location {
    /// Returns the URL of the repository's page.
    pub fn page(&self) -> String {
        format!("{}/{}/{}", self.web, self.owner, self.name)
    }

    /// Returns the URL at which git can fetch and push with a token.
    pub fn git_url(&self) -> String {
        format!("{}.git", self.page())
    }

    /// Returns the forge's host, with its port if it has one.
    pub fn host(&self) -> String {
        Address::parse(&self.web).authority
    }

    /// Returns whether a URL has the forge's host and port.
    pub fn is_host_of(&self, url: &str) -> bool {
        Address::parse(url).authority == self.host()
    }
}

/// What is known besides the remote's URL.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The setting `forge`.
    pub kind: Option<Kind>,
    /// The setting `forge_url`.
    pub forge_url: Option<String>,
    /// `GITHUB_SERVER_URL`, which Actions sets on both forges.
    pub actions_server_url: Option<String>,
    /// `GITHUB_API_URL`. It counts only if that server is the repository's.
    pub actions_api_url: Option<String>,
}

impl Hints {
    /// Returns the two settings, with what Ralph's environment says.
    pub fn with_environment(kind: Option<Kind>, forge_url: Option<String>) -> Self {
        Self {
            kind,
            forge_url,
            actions_server_url: std::env::var("GITHUB_SERVER_URL").ok(),
            actions_api_url: std::env::var("GITHUB_API_URL").ok(),
        }
    }
}

/// Finds the repository that a remote's URL names. No error quotes the URL, which may hold a password.
pub fn locate(origin: &str, hints: &Hints) -> Result<Location> {
    let remote = Address::parse(origin);
    let [prefix @ .., owner, name] = remote.segments.as_slice() else {
        return Err(names_no_repository());
    };
    let name = name.strip_suffix(".git").unwrap_or(name);
    if !is_a_name(owner) || !is_a_name(name) {
        return Err(names_no_repository());
    }

    let web = match &hints.forge_url {
        Some(url) => web_from_setting(url)?,
        None => web_from_remote(&remote, prefix)?,
    };
    let host = Address::parse(&web).authority;
    let Some(kind) = hints.kind.or_else(|| known_kind(&host)) else {
        return Err(problem(
            format!("Ralph does not know which forge {host} is"),
            "set `forge = \"github\"` or `forge = \"gitea\"` in ralph.toml; Forgejo counts as Gitea",
        ));
    };

    let mut location = Location {
        kind,
        api: usual_api(kind, &web, &host),
        web,
        owner: owner.clone(),
        name: name.to_owned(),
    };
    if let (Some(server), Some(api)) = (&hints.actions_server_url, &hints.actions_api_url)
        && location.is_host_of(server)
        && Address::parse(api).is_http()
    {
        location.api = api.trim().trim_end_matches('/').to_owned();
    }
    Ok(location)
}

fn names_no_repository() -> anyhow::Error {
    problem(
        "the URL of `origin` does not end in an owner and a repository",
        "set it with `git remote set-url origin https://HOST/OWNER/NAME.git`",
    )
}

fn is_a_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !matches!(text, "" | "." | "..") && text.bytes().all(is_allowed)
}

fn web_from_setting(url: &str) -> Result<String> {
    let address = Address::parse(url);
    if !address.is_http() {
        return Err(problem(
            "the setting `forge_url` is not a web address",
            "give the forge's front page, such as `forge_url = \"https://git.example.com\"`",
        ));
    }
    Ok(address.url_of(&address.segments))
}

fn web_from_remote(remote: &Address, prefix: &[String]) -> Result<String> {
    if remote.authority.is_empty() {
        return Err(problem(
            "`origin` is a folder, and not a repository on a forge",
            "point `origin` at the forge, or give the forge's front page as `forge_url`",
        ));
    }
    if GITHUB_HOSTS.contains(&remote.host()) {
        return Ok("https://github.com".to_owned());
    }
    if remote.is_http() {
        return Ok(remote.url_of(prefix));
    }
    // The port and the path of ssh say nothing about those of the web.
    Ok(format!("https://{}", remote.host()))
}

fn known_kind(host: &str) -> Option<Kind> {
    if is_run_by_github(host) {
        return Some(Kind::GitHub);
    }
    GITEA_HOSTS.contains(&host).then_some(Kind::Gitea)
}

/// Returns whether a host is GitHub's own, and not a company's Enterprise Server.
pub(super) fn is_run_by_github(host: &str) -> bool {
    host == "github.com" || host.ends_with(GITHUB_CLOUD_SUFFIX)
}

fn usual_api(kind: Kind, web: &str, host: &str) -> String {
    match kind {
        Kind::GitHub if is_run_by_github(host) => format!("https://api.{host}"),
        Kind::GitHub => format!("{web}/api/v3"),
        Kind::Gitea => format!("{web}/api/v1"),
    }
}

/// A URL in any form that git takes, without its credentials.
struct Address {
    scheme: String,
    /// The host and the port, in lower case. A folder has none.
    authority: String,
    segments: Vec<String>,
}

impl Address {
    fn parse(url: &str) -> Self {
        let url = url.trim();
        let (scheme, authority, path) = if let Some((scheme, rest)) = url.split_once("://") {
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            (scheme, authority, path)
        } else {
            match url.split_once(':') {
                Some((authority, path)) if !authority.contains('/') => ("ssh", authority, path),
                _ => ("file", "", url),
            }
        };

        let scheme = scheme.to_lowercase();
        let authority = authority.rsplit('@').next().unwrap_or_default();
        let usual_port = if scheme == "http" { ":80" } else { ":443" };
        let authority = authority.strip_suffix(usual_port).unwrap_or(authority);
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        Self {
            scheme,
            authority: authority.to_lowercase(),
            segments: segments.map(str::to_owned).collect(),
        }
    }

    fn is_http(&self) -> bool {
        matches!(self.scheme.as_str(), "http" | "https") && !self.authority.is_empty()
    }

    fn host(&self) -> &str {
        match self.authority.rsplit_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => host,
            _ => &self.authority,
        }
    }

    fn url_of(&self, segments: &[String]) -> String {
        let path: String = segments.iter().map(|one| format!("/{one}")).collect();
        format!("{}://{}{path}", self.scheme, self.authority)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::error::explain;

    fn of_kind(kind: Option<Kind>) -> Hints {
        Hints {
            kind,
            ..Hints::default()
        }
    }

    #[rstest]
    #[case("https://github.com/ana/shop", None, "https://api.github.com")]
    #[case(
        "https://x:p@ss@GitHub.com/ana/shop.git/",
        None,
        "https://api.github.com"
    )]
    #[case("git@github.com:ana/shop.git\n", None, "https://api.github.com")]
    #[case(
        "ssh://git@ssh.github.com:443/ana/shop",
        None,
        "https://api.github.com"
    )]
    #[case("acme@acme.ghe.com:ana/shop.git", None, "https://api.acme.ghe.com")]
    #[case("https://codeberg.org/ana/shop", None, "https://codeberg.org/api/v1")]
    #[case(
        "ssh://git@nas:2222/ana/shop",
        Some(Kind::GitHub),
        "https://nas/api/v3"
    )]
    #[case(
        "http://nas:3000/git/ana/shop",
        Some(Kind::Gitea),
        "http://nas:3000/git/api/v1"
    )]
    #[case(
        "http://[::1]:3000/ana/shop",
        Some(Kind::Gitea),
        "http://[::1]:3000/api/v1"
    )]
    fn every_form_of_remote_leads_to_its_api(
        #[case] origin: &str,
        #[case] kind: Option<Kind>,
        #[case] api: &str,
    ) {
        let location = locate(origin, &of_kind(kind)).unwrap();

        assert_eq!(location.api, api);
        assert_eq!([location.owner, location.name], ["ana", "shop"]);
    }

    #[rstest]
    #[case::unknown_host("https://x:secret@github.com.example.org/ana/shop", "`forge = ")]
    #[case::a_folder("/srv/ana/shop.git", "`forge_url`")]
    #[case::no_owner("https://x:secret@github.com/shop", "set-url")]
    #[case::odd_name("https://github.com/ana/shop?secret", "set-url")]
    fn a_remote_that_leads_nowhere_gets_a_remedy(#[case] origin: &str, #[case] remedy: &str) {
        let (cause, hint) = explain(&locate(origin, &Hints::default()).unwrap_err());

        assert!(hint.unwrap().contains(remedy));
        assert!(!cause.contains("secret"));
    }

    #[rstest]
    #[case::an_alias("work:ana/shop.git")]
    #[case::a_folder("/srv/ana/shop.git")]
    fn the_forges_url_replaces_the_host(#[case] origin: &str) {
        let hints = Hints {
            forge_url: Some("https://github.com/".into()),
            ..Hints::default()
        };

        let location = locate(origin, &hints).unwrap();

        assert_eq!(location.git_url(), "https://github.com/ana/shop.git");
    }

    #[rstest]
    #[case::the_same_server("https://nas", "https://api.nas")]
    #[case::another_server("https://github.com", "https://nas/api/v3")]
    fn the_api_of_actions_counts_only_on_its_own_server(#[case] server: &str, #[case] api: &str) {
        let hints = Hints {
            actions_server_url: Some(server.into()),
            actions_api_url: Some("https://api.nas".into()),
            ..of_kind(Some(Kind::GitHub))
        };

        assert_eq!(locate("git@nas:ana/shop", &hints).unwrap().api, api);
    }
}
