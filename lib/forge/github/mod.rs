//! GitHub's own ways, on github.com and on Enterprise alike.

mod json;

use serde_json::{Value, json};
use ureq::http::Method;

use self::json::{CheckRun, InlineComment, IssueEvent};
use super::client::{Client, encode};
use super::dialect::{Dialect, Event};
use super::error::if_offered;
use super::lists::End;
use super::reply::Reply;
use super::{ForgeError, Result, wire};
use crate::policy::Time;
use crate::policy::forge::{
    BodyHistory, CiCheck, Feedback, MergeStyle, Place, PullText, Repository,
};
use crate::text::digest;

const MERGE_SETTINGS: [(&str, MergeStyle); 3] = [
    ("allow_merge_commit", MergeStyle::Merge),
    ("allow_squash_merge", MergeStyle::Squash),
    ("allow_rebase_merge", MergeStyle::Rebase),
];
const LAST_EDIT_QUERY: &str = "query($owner: String!, $name: String!, $number: Int!) { \
    repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }";

pub(super) struct GitHub(pub Client);

impl GitHub {
    /// Returns the `data` of a GraphQL request, or `None` if GitHub will not answer it.
    async fn graphql(&self, query: &str, variables: Value) -> Result<Option<Value>> {
        let api = &self.0.location.api;
        let url = format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(api));
        let request = json!({ "query": query, "variables": variables });
        let reply = self.0.write_to(Method::POST, &url, request).await;
        let Some(reply) = if_offered(reply)? else {
            return Ok(None);
        };
        let answer: Value = if_offered(reply.json())?.unwrap_or_default();
        if answer["errors"][0]["type"] == "RATE_LIMITED" {
            return Err(reply.rate_limit());
        }
        Ok(answer["errors"].is_null().then(|| answer["data"].clone()))
    }
}

impl Dialect for GitHub {
    const ONLY_ISSUES: &str = "";

    fn repository(json: wire::Repository) -> Repository {
        // GitHub shows these settings only to some tokens. One that is not shown may be on.
        let allowed = MERGE_SETTINGS
            .into_iter()
            .filter(|(setting, _)| json.settings.get(*setting) != Some(&Value::Bool(false)));
        Repository {
            merge_styles: allowed.map(|(_, style)| style).collect(),
            default_branch: json.default_branch,
        }
    }

    async fn own_login(&self) -> Result<Option<String>> {
        match self.0.fetch(&format!("{}/user", self.0.location.api)).await {
            Ok(reply) => Ok(Some(wire::login_of(reply.json()?))),
            Err(ForgeError::Forbidden { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn infer_write_access(&self, _login: &str) -> Result<Option<bool>> {
        Ok(None)
    }

    async fn digest_of_changes(&self, _since: Time) -> Result<u64> {
        // Whatever changes comes to the top of this list, which has the pull requests too.
        let path = "/issues?state=all&sort=updated&direction=desc";
        Ok(digest(self.0.page(path, 1).await?.body))
    }

    async fn events(&self, number: u64) -> Result<Vec<Event>> {
        let path = format!("/issues/{number}/events");
        let events: Vec<IssueEvent> = self.0.list(&path, End::NoLink).await?;
        Ok(events.into_iter().filter_map(IssueEvent::read).collect())
    }

    async fn body_history(&self, number: u64) -> Result<BodyHistory> {
        let location = &self.0.location;
        let variables = json!({ "owner": location.owner, "name": location.name, "number": number });
        let data = self.graphql(LAST_EDIT_QUERY, variables).await?;
        let data = data.unwrap_or_default();
        Ok(match data.pointer("/repository/issue/lastEditedAt") {
            Some(Value::Null) => BodyHistory::NeverEdited,
            Some(Value::String(at)) => at
                .parse()
                .map_or(BodyHistory::Untold, BodyHistory::LastEdited),
            _ => BodyHistory::Untold,
        })
    }

    async fn comments(&self, number: u64) -> Result<Vec<wire::Comment>> {
        let path = format!("/issues/{number}/comments");
        self.0.list(&path, End::NoLink).await
    }

    async fn search_pulls(&self, branch: &str, _usual_base: &str) -> Result<Vec<wire::Pull>> {
        let head = encode(&format!("{}:{branch}", self.0.location.owner));
        let path = format!("/pulls?state=all&head={head}");
        self.0.list(&path, End::NoLink).await
    }

    async fn open_pull(&self, branch: &str, base: &str, text: &PullText) -> Result<Reply> {
        let open = |has_flag: bool| {
            let pull = json!({
                "head": branch,
                "base": base,
                "title": wire::title(&text.title, text.is_draft && !has_flag),
                "body": text.body,
                "draft": has_flag,
            });
            self.0.write(Method::POST, "/pulls", pull)
        };
        match open(text.is_draft).await {
            // Some plans have no drafts in private repositories. Nothing was opened.
            Err(ForgeError::Refused {
                status: 422,
                message,
            }) if text.is_draft && message.contains("Draft pull requests") => open(false).await,
            result => result,
        }
    }

    async fn set_draft_flag(&self, number: u64, is_draft: bool) -> Result<bool> {
        let pull: wire::Pull = self.0.get(&format!("/pulls/{number}")).await?;
        let was_draft = pull.draft == Some(true);
        if was_draft == is_draft {
            return Ok(is_draft);
        }
        let change = if is_draft {
            "convertPullRequestToDraft"
        } else {
            "markPullRequestReadyForReview"
        };
        let query = format!(
            "mutation($id: ID!) {{ {change}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
        );
        let answer = self.graphql(&query, json!({ "id": pull.node_id })).await?;
        Ok(if answer.is_some() {
            is_draft
        } else {
            was_draft
        })
    }

    async fn reviews(&self, number: u64) -> Result<Vec<Feedback>> {
        let path = format!("/pulls/{number}/reviews");
        let reviews: Vec<wire::Review> = self.0.list(&path, End::NoLink).await?;
        let path = format!("/pulls/{number}/comments");
        let mut inline: Vec<InlineComment> = self.0.list(&path, End::NoLink).await?;
        for pending in reviews.iter().filter(|review| review.is_pending()) {
            inline.retain(|comment| comment.pull_request_review_id != Some(pending.id));
        }
        let reviews = reviews.into_iter().filter_map(wire::Review::read);
        let inline = inline.into_iter().map(InlineComment::read);
        Ok(reviews.chain(inline).collect())
    }

    async fn reply_inline(&self, number: u64, place: &Place, body: &str) -> Result<Reply> {
        let thread = place.thread.unwrap_or_default();
        let path = format!("/pulls/{number}/comments/{thread}/replies");
        let reply = json!({ "body": body });
        self.0.write(Method::POST, &path, reply).await
    }

    async fn checks(&self, commit: &str) -> Result<Vec<CiCheck>> {
        let path = format!("/commits/{commit}/status");
        let statuses = self.0.list_in(&path, Some("statuses"), End::NoLink).await?;
        let path = format!("/commits/{commit}/check-runs?filter=latest");
        let runs: Vec<CheckRun> = self
            .0
            .list_in(&path, Some("check_runs"), End::NoLink)
            .await?;

        let is_current = |run: &&CheckRun| !runs.iter().any(|other| other.replaces(run));
        let statuses = statuses.into_iter().map(wire::Status::read);
        let runs = runs.iter().filter(is_current).map(CheckRun::read);
        Ok(statuses.chain(runs).collect())
    }

    async fn job_log(&self, _commit: &str, check: &CiCheck) -> Result<Option<String>> {
        let Some(job) = check.job else {
            return Ok(None);
        };
        let url = self.0.url(&format!("/actions/jobs/{job}/logs"));
        if_offered(self.0.log(&url).await)
    }

    async fn merge(&self, number: u64, commit: &str, style: &str) -> Result<Reply> {
        let request = json!({ "sha": commit, "merge_method": style });
        let path = format!("/pulls/{number}/merge");
        self.0.write(Method::PUT, &path, request).await
    }
}
