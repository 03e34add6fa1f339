//! Gitea's own ways, which are also Forgejo's.

mod json;

use chrono::SecondsFormat;
use serde_json::{Value, json};
use ureq::http::Method;

use self::json::{InlineComment, TimelineEntry, can_push, read_revisions};
use super::client::{Client, encode};
use super::dialect::{Dialect, Event};
use super::error::if_offered;
use super::lists::End;
use super::reply::Reply;
use super::{ForgeError, Result, wire};
use crate::policy::Time;
use crate::policy::forge::{
    ACTIONS_BOT, BodyHistory, CiCheck, Feedback, MergeStyle, Place, PullText, Repository,
};
use crate::text::{digest, re};

const MERGE_SETTINGS: [(&str, MergeStyle); 5] = [
    ("allow_merge_commits", MergeStyle::Merge),
    ("allow_squash_merge", MergeStyle::Squash),
    ("allow_rebase", MergeStyle::Rebase),
    ("allow_rebase_explicit", MergeStyle::RebaseMerge),
    ("allow_fast_forward_only_merge", MergeStyle::FastForwardOnly),
];
/// The end of the link to a job's page, such as `/actions/runs/12/jobs/0`.
const JOB_PAGE: &str = "/actions/runs/([0-9]+)/jobs/[0-9]+$";

pub(super) struct Gitea(pub Client);

impl Gitea {
    /// Finds the id of the job that has a page. Up to Gitea 1.25, a page has its run's number and
    /// not its id, and only the repository's owner may list the runs.
    async fn job_id(&self, commit: &str, page: &str, run: &str) -> Result<Option<u64>> {
        let has_page = |item: &&Value, page: &str| {
            let url = item["html_url"].as_str().unwrap_or_default();
            url.ends_with(page) && item["head_sha"] == commit
        };
        let path = format!("/actions/runs?head_sha={commit}");
        let runs = self
            .0
            .list_in(&path, Some("workflow_runs"), End::NothingNew);
        let runs: Vec<Value> = if_offered(runs.await)?.unwrap_or_default();
        let listed = runs.iter().find(|it| has_page(it, &format!("/runs/{run}")));
        let run_id = listed.map_or(run.to_owned(), |it| it["id"].to_string());

        let path = format!("/actions/runs/{}/jobs", encode(&run_id));
        let jobs = self.0.list_in(&path, Some("jobs"), End::NothingNew);
        let jobs: Vec<Value> = if_offered(jobs.await)?.unwrap_or_default();
        let job = jobs.iter().find(|job| has_page(job, page));
        Ok(job.and_then(|job| job["id"].as_u64()))
    }
}

impl Dialect for Gitea {
    const ONLY_ISSUES: &str = "&type=issues";

    fn repository(json: wire::Repository) -> Repository {
        let allowed = MERGE_SETTINGS
            .into_iter()
            .filter(|(setting, _)| json.settings.get(*setting) == Some(&Value::Bool(true)));
        let mut merge_styles: Vec<MergeStyle> = allowed.map(|(_, style)| style).collect();
        let default = json.settings.get("default_merge_style");
        merge_styles.sort_by_key(|style| default != Some(&style.to_string().into()));
        Repository {
            default_branch: json.default_branch,
            merge_styles,
        }
    }

    async fn own_login(&self) -> Result<Option<String>> {
        match self.0.fetch(&format!("{}/user", self.0.location.api)).await {
            Ok(reply) => Ok(Some(wire::login_of(reply.json()?)).filter(|it| it != ACTIONS_BOT)),
            // A person's token without the scope `read:user` must not pass for that of Actions.
            Err(ForgeError::Forbidden { message, .. }) if !message.contains("scope") => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Those who can be assigned are those who can write, and the members of most teams.
    async fn infer_write_access(&self, login: &str) -> Result<Option<bool>> {
        let assignable: Vec<wire::User> = self.0.get("/assignees").await?;
        let mut logins = assignable.into_iter().map(Some).map(wire::login_of);
        if !logins.any(|own| own.eq_ignore_ascii_case(login)) {
            return Ok(Some(false));
        }
        match self.0.get::<Vec<Value>>("/teams").await {
            Ok(teams) => Ok(teams.iter().all(can_push).then_some(true)),
            // The repository is a person's, and has no teams.
            Err(ForgeError::Refused { status: 405, .. }) => Ok(Some(true)),
            Err(error) => if_offered(Err(error)),
        }
    }

    async fn digest_of_changes(&self, since: Time) -> Result<u64> {
        let since = encode(&since.to_rfc3339_opts(SecondsFormat::Secs, true));
        let path = format!("/issues?state=all&since={since}");
        let changed: Vec<Value> = self.0.list(&path, End::NoLink).await?;
        Ok(digest(Value::from(changed).to_string()))
    }

    async fn events(&self, number: u64) -> Result<Vec<Event>> {
        let path = format!("/issues/{number}/timeline");
        let entries: Vec<TimelineEntry> = self.0.list(&path, End::NothingNew).await?;
        Ok(entries
            .into_iter()
            .filter_map(TimelineEntry::read)
            .collect())
    }

    /// The list of revisions is what the issue's page shows under "edited". It is no part of the API.
    async fn body_history(&self, number: u64) -> Result<BodyHistory> {
        let page = self.0.location.page();
        let url = format!("{page}/issues/{number}/content-history/list?comment_id=0");
        let Some(reply) = if_offered(self.0.fetch(&url).await)? else {
            return Ok(BodyHistory::Untold);
        };
        Ok(read_revisions(&reply.json().unwrap_or_default()))
    }

    async fn comments(&self, number: u64) -> Result<Vec<wire::Comment>> {
        // This list has no pages.
        self.0.get(&format!("/issues/{number}/comments")).await
    }

    async fn search_pulls(&self, branch: &str, usual_base: &str) -> Result<Vec<wire::Pull>> {
        // This finds one pull request between two branches, and not always the newest.
        let path = format!("/pulls/{}/{}", encode(usual_base), encode(branch));
        let mut pulls = match self.0.get::<wire::Pull>(&path).await {
            Ok(pull) => vec![pull],
            Err(ForgeError::NotFound { .. }) => Vec::new(),
            Err(error) => return Err(error),
        };
        let closed = pulls.iter().find(|pull| pull.state != "open");
        let look_back_to = closed.map_or(u64::MAX, |pull| pull.number);
        for number in 1.. {
            let reply = self.0.page("/pulls?state=all", number).await?;
            // Gitea lists a pull request that it cannot load as null.
            let page: Vec<Option<wire::Pull>> = reply.json()?;
            let is_far_enough = page.iter().flatten().all(|it| it.number <= look_back_to);
            pulls.extend(page.into_iter().flatten());
            if is_far_enough || !reply.has_next_page() {
                break;
            }
        }
        Ok(pulls)
    }

    async fn open_pull(&self, branch: &str, base: &str, text: &PullText) -> Result<Reply> {
        let path = format!("/branches/{}", encode(branch));
        self.0.fetch_after_push(&path).await?;
        let title = wire::title(&text.title, text.is_draft);
        let pull = json!({ "head": branch, "base": base, "title": title, "body": text.body });
        self.0.write(Method::POST, "/pulls", pull).await
    }

    async fn set_draft_flag(&self, _number: u64, _is_draft: bool) -> Result<bool> {
        Ok(false)
    }

    async fn reviews(&self, number: u64) -> Result<Vec<Feedback>> {
        let path = format!("/pulls/{number}/reviews");
        let reviews: Vec<wire::Review> = self.0.list(&path, End::NothingNew).await?;
        let mut feedback = Vec::new();
        for review in reviews.into_iter().filter(|review| !review.is_pending()) {
            let mut inline: Vec<InlineComment> = Vec::new();
            if review.comments_count != Some(0) {
                inline = self
                    .0
                    .get(&format!("{path}/{}/comments", review.id))
                    .await?;
            }
            feedback.extend(review.read());
            feedback.extend(inline.into_iter().map(InlineComment::read));
        }
        Ok(feedback)
    }

    /// A comment on the same line joins the thread.
    async fn reply_inline(&self, number: u64, place: &Place, body: &str) -> Result<Reply> {
        let side = if place.is_on_old_side {
            "old_position"
        } else {
            "new_position"
        };
        let comment = json!({ "path": place.path, side: place.line, "body": body });
        let review = json!({ "event": "COMMENT", "comments": [comment] });
        let path = format!("/pulls/{number}/reviews");
        self.0.write(Method::POST, &path, review).await
    }

    async fn checks(&self, commit: &str) -> Result<Vec<CiCheck>> {
        let path = format!("/commits/{commit}/status");
        let read = || self.0.list_in(&path, Some("statuses"), End::NothingNew);
        let statuses = match read().await {
            Err(ForgeError::NotFound { .. }) => {
                self.0.fetch_after_push(&path).await?;
                read().await?
            }
            result => result?,
        };
        Ok(statuses.into_iter().map(wire::Status::read).collect())
    }

    /// Only the numbers in the check's link are used, and only on this repository.
    async fn job_log(&self, commit: &str, check: &CiCheck) -> Result<Option<String>> {
        let Some(link) = check
            .url
            .as_deref()
            .and_then(|url| re!(JOB_PAGE).captures(url))
        else {
            return Ok(None);
        };
        let (page, [run]) = link.extract();
        let url = match self.job_id(commit, page, run).await? {
            Some(id) => self.0.url(&format!("/actions/jobs/{id}/logs")),
            // A public repository shows its logs to anyone.
            None => format!("{}{page}/logs", self.0.location.page()),
        };
        if_offered(self.0.log(&url).await)
    }

    async fn merge(&self, number: u64, commit: &str, style: &str) -> Result<Reply> {
        let request = json!({ "Do": style, "head_commit_id": commit });
        let path = format!("/pulls/{number}/merge");
        self.0.write(Method::POST, &path, request).await
    }
}
