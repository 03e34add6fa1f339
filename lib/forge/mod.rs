//! Talks to the forge that keeps a repository's issues and pull requests.
//!
//! [`locate`] finds the forge from `origin`'s URL, [`Token::find`] finds what to sign in with, and
//! [`connect`] returns the [`Forge`]. Nothing here decides what to do about an answer.
//!
//! [`Origin`] does those three for a project, and adds git's own way to the forge.
//!
//! GitHub's API and Gitea's are much alike. `rest` does what they share, with the JSON in `wire`,
//! and leaves the rest to a dialect: `github` or `gitea`. Every request goes through `client`.

mod client;
mod dialect;
mod error;
mod gitea;
mod github;
mod lists;
mod location;
mod origin;
mod patience;
mod remote;
mod reply;
mod rest;
mod token;
mod watched;
mod wire;

use std::rc::Rc;

use async_trait::async_trait;

pub use self::error::ForgeError;
pub use self::location::{Hints, Location, locate};
pub use self::origin::Origin;
pub(crate) use self::origin::locate_origin;
pub(crate) use self::patience::Patience;
pub(crate) use self::remote::{Pushed, Remote};
pub use self::token::{TOKEN_VARIABLES, Token};
use crate::policy::forge::{
    Ci, CiCheck, Comment, Feedback, Issue, Kind, Labelling, Merge, MergeStyle, Pull, PullText,
    Repository,
};

pub type Result<T, E = ForgeError> = std::result::Result<T, E>;

/// Returns the forge at a location. It makes no request yet.
pub fn connect(location: Location, token: Token) -> Rc<dyn Forge> {
    let kind = location.kind;
    let client = client::Client::new(location, token);
    match kind {
        Kind::GitHub => Rc::new(rest::Rest::new(client.clone(), github::GitHub(client))),
        Kind::Gitea => Rc::new(rest::Rest::new(client.clone(), gitea::Gitea(client))),
    }
}

/// One repository on a forge.
///
/// A read that fails is tried again twice, within a few seconds. A write is never sent twice: after
/// [`ForgeError::Passing`] it may have taken effect, so look before repeating it.
#[async_trait(?Send)]
pub trait Forge {
    fn location(&self) -> &Location;

    async fn repository(&self) -> Result<Repository>;

    /// Returns the token's login. An Actions token cannot ask, and gets `None`. What it writes has
    /// the author [`ACTIONS_BOT`](crate::policy::forge::ACTIONS_BOT).
    async fn own_login(&self) -> Result<Option<String>>;

    /// Returns whether a person may push. A bot or a deleted account may not. The answer is kept
    /// for five minutes.
    ///
    /// Gitea tells this only to a repository's admins. For another token it is worked out from who
    /// can be assigned, and it is `Forbidden` where a team that only reads makes that unsure.
    async fn can_write(&self, login: &str) -> Result<bool>;

    /// Returns an issue. A pull request's number is `NotFound`.
    async fn issue(&self, number: u64) -> Result<Issue>;

    /// Returns the open issues that have a label, oldest first.
    ///
    /// If no issue or pull request has changed since the last call, this takes two requests.
    /// Otherwise it takes one more for each 100 issues on GitHub, or each 50 on Gitea.
    async fn labelled_issues(&self, label: &str) -> Result<Vec<Issue>>;

    /// Returns who last gave an issue a label, and whether the issue was edited since. Returns
    /// `None` if it lacks the label, or its history does not show who added it.
    ///
    /// Both REST APIs record a change of title, and neither records an edit of the body. For that,
    /// GitHub's GraphQL API is asked, and Gitea's list of revisions, which only a public repository
    /// shows. Without an answer only `updated_at` is left, and any comment moves that too.
    async fn labelling(&self, number: u64, label: &str) -> Result<Option<Labelling>>;

    /// Returns the comments of an issue, or of a pull request's conversation, oldest first.
    async fn comments(&self, number: u64) -> Result<Vec<Comment>>;

    async fn add_comment(&self, number: u64, body: &str) -> Result<Comment>;

    async fn edit_comment(&self, id: u64, body: &str) -> Result<Comment>;

    async fn delete_comment(&self, id: u64) -> Result<()>;

    /// Returns the open pull requests, oldest first, at the cost of [`Self::labelled_issues`].
    async fn open_pulls(&self) -> Result<Vec<Pull>>;

    /// Returns the pull requests in any state from a branch of this repository, newest first.
    ///
    /// Gitea cannot search by the branch alone. There, one whose base is not `usual_base` is found
    /// only among the newest 50.
    async fn pulls_from(&self, branch: &str, usual_base: &str) -> Result<Vec<Pull>>;

    async fn pull(&self, number: u64) -> Result<Pull>;

    /// Opens a pull request. It is `Refused` if one is open between these branches already.
    ///
    /// On Gitea, and where GitHub allows no drafts, a draft is a title that starts with `WIP:`.
    async fn open_pull(&self, branch: &str, base: &str, text: &PullText) -> Result<Pull>;

    /// Sets the title, the body and the draft state. If GitHub will not mark a draft as ready, the
    /// result is still a draft.
    async fn update_pull(&self, number: u64, text: &PullText) -> Result<Pull>;

    /// Returns all that was said on a pull request, oldest first. It leaves out reviews that are
    /// not submitted yet, and those that only hold inline comments.
    async fn feedback(&self, number: u64) -> Result<Vec<Feedback>>;

    /// Answers an inline comment in its thread, and other feedback in the conversation.
    async fn reply(&self, number: u64, to: &Feedback, body: &str) -> Result<()>;

    /// Returns the statuses and the check runs of a commit.
    async fn ci(&self, commit: &str) -> Result<Ci>;

    /// Returns the last 64 KB of a check's log, or its summary if the forge gives no log.
    ///
    /// Gitea 1.25 gives the log of a private repository's job only to the owner's token.
    async fn log(&self, commit: &str, check: &CiCheck) -> Result<String>;

    /// Merges a pull request, but only if its head is `commit`.
    async fn merge(&self, number: u64, commit: &str, style: MergeStyle) -> Result<Merge>;
}
