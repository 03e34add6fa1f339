//! The forge that keeps a project's `origin`, once Ralph has signed in to it.

use std::rc::Rc;

use anyhow::Result;

use super::{Forge, Hints, Location, Patience, Remote, TOKEN_VARIABLES, Token, connect, locate};
use crate::error::problem;
use crate::exec::withheld;
use crate::policy::forge::{ACTIONS_BOT, Repository, defuse};
use crate::policy::masking::Mask;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::workspace::git::Repo;
use crate::workspace::secrets;

pub struct Origin {
    pub(crate) forge: Rc<dyn Forge>,
    pub(crate) remote: Remote,
    pub(crate) repository: Repository,
    /// The author of what Ralph writes.
    login: String,
    mask: Mask,
}

impl Origin {
    /// Signs in. From here on, no program that Ralph starts gets the token, and it is masked.
    pub async fn connect(project: &Project, settings: &Settings) -> Result<Self> {
        let repo = &project.repo;
        let location = locate_origin(repo, settings).await?;
        let token = Token::find(&location).await?;
        withheld::add(&TOKEN_VARIABLES, &token.forms_to_mask());

        let remote = Remote::new(repo, token.git_environment(&location));
        let forge = connect(location, token);
        let introduce = async || Ok((forge.repository().await?, forge.own_login().await?));
        let (repository, login) = Patience::BRIEF.with(introduce).await?;
        Ok(Self {
            forge,
            remote,
            repository,
            login: login.unwrap_or(ACTIONS_BOT.to_owned()),
            mask: secrets::of_project(repo),
        })
    }

    pub(crate) fn login(&self) -> &str {
        &self.login
    }

    /// Returns the login that Ralph writes as, or an error if that person may not push. A forge does
    /// not tell a workflow's own token what it may do, so that one passes.
    pub(crate) async fn login_that_may_push(&self) -> Result<&str> {
        let ask = async || Ok(self.forge.can_write(&self.login).await?);
        if self.login == ACTIONS_BOT || Patience::BRIEF.with(ask).await? {
            return Ok(&self.login);
        }
        let page = self.forge.location().page();
        Err(problem(
            format!("the token is {}'s, who may not push to {page}", self.login),
            "give that account write access, or use the token of one that has it",
        ))
    }

    /// Returns whether someone may be a Ralph at work: this one, one in a workflow, or one that
    /// runs with the token of a person who has write access.
    pub(crate) async fn may_be_ralph(&self, login: &str) -> super::Result<bool> {
        let is_known = login.eq_ignore_ascii_case(&self.login) || login == ACTIONS_BOT;
        Ok(is_known || self.forge.can_write(login).await?)
    }

    /// Returns a text without the secrets that Ralph knows of.
    pub(crate) fn masked(&self, text: &str) -> String {
        self.mask.over(text)
    }

    /// Returns a text as it may be put on the forge.
    pub(crate) fn harmless(&self, text: &str) -> String {
        defuse(&self.masked(text))
    }
}

/// Finds the forge that keeps `origin`. It makes no request.
pub(crate) async fn locate_origin(repo: &Repo, settings: &Settings) -> Result<Location> {
    let hints = Hints::with_environment(settings.forge, settings.forge_url.clone());
    locate(&url_of_origin(repo).await?, &hints)
}

/// Returns the URL as it is configured. Git may rewrite it to reach the forge another way, as with
/// `insteadOf`, so its answer is used only for a short form that names no repository.
async fn url_of_origin(repo: &Repo) -> Result<String> {
    let configured = repo.git(["config", "--get", "remote.origin.url"]).answer();
    let Some(configured) = configured.await?.filter(|_| !repo.private) else {
        return Err(problem(
            "this project has no remote named `origin`",
            "add the repository on your forge with `git remote add origin URL`",
        ));
    };
    if configured.contains("://") || configured.contains('@') {
        return Ok(configured);
    }
    repo.git(["remote", "get-url", "origin"]).text().await
}
