//! A run's dealings with the forge: it opens a pull request, and keeps its description true.

use std::rc::Rc;

use anyhow::Result;

use crate::forge::{ForgeError, Origin, Patience};
use crate::policy::event::Event;
use crate::policy::forge::{Pull, PullState, PullText};
use crate::recorder::Recorder;
use crate::text;
use crate::wording::{ForTheForge, PullContent};

const MAX_TITLE_BYTES: usize = 200;
/// A body may have 65,536 characters, and may hold two parts of Ralph's and a person's own words.
const MAX_SECTION_BYTES: usize = 28_000;

/// In a body, this says that Ralph has made the pull request a draft, and so may make it ready.
const OWN_DRAFT: &str = "<!-- ralph:wip -->";

pub(crate) struct Desk {
    pub origin: Origin,
    pub recorder: Rc<Recorder>,
    /// The branch of `origin` that the pull requests are for.
    pub base: String,
}

/// What a pull request is to say.
pub(crate) struct Description<'a> {
    pub title: &'a str,
    pub section: Section,
    pub content: PullContent<'a>,
    /// The issue that merging it closes.
    pub closes: Option<u64>,
}

/// A part of a pull request's body that Ralph rewrites. What people add outside these is kept.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Section {
    Work,
    /// The latest round of work whose items are listed below it.
    Round,
}

impl Desk {
    pub async fn patiently<T>(&self, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        Patience::of_a_run(&self.recorder).with(attempt).await
    }

    /// Puts something into words that can do no harm on the forge.
    pub fn words(&self, what: ForTheForge) -> String {
        let words = self.recorder.wording().for_the_forge(what);
        self.origin.harmless(&words)
    }

    pub async fn delete_comments(&self, ids: &[u64]) -> Result<()> {
        for id in ids {
            match self.origin.forge.delete_comment(*id).await {
                // The other machine has been quicker.
                Ok(()) | Err(ForgeError::NotFound { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Opens the pull request of a branch, or brings it up to date. One that has been closed or
    /// merged is left as it is. `known` is its number, if it has been opened before.
    pub async fn publish(
        &self,
        job: &str,
        branch: &str,
        known: Option<u64>,
        description: &Description<'_>,
    ) -> Result<Pull> {
        let forge = &self.origin.forge;
        let is_draft = !description.content.ending.outcome.is_verified();
        let section = self.section(description);
        let publish = async || {
            let Some(pull) = self.find(branch, known).await? else {
                let title = text::line(description.title, MAX_TITLE_BYTES);
                let text = PullText {
                    title: self.origin.harmless(&title),
                    body: marked(with_section("", description.section, &section), is_draft),
                    is_draft,
                };
                return Ok(forge.open_pull(branch, &self.base, &text).await?);
            };
            if pull.state != PullState::Open {
                return Ok(pull);
            }
            let is_held_by_a_person = pull.is_draft && !pull.body.contains(OWN_DRAFT);
            let body = with_section(
                &pull.body.replace(OWN_DRAFT, ""),
                description.section,
                &section,
            );
            let text = PullText {
                body: marked(body, is_draft && !is_held_by_a_person),
                title: pull.title,
                is_draft: is_draft || is_held_by_a_person,
            };
            Ok(forge.update_pull(pull.number, &text).await?)
        };
        let pull = self.patiently(publish).await?;
        if pull.state == PullState::Open {
            let (number, url, draft) = (pull.number, pull.url.clone(), pull.is_draft);
            self.recorder
                .record(job, Event::PullRequest { number, url, draft })?;
        }
        Ok(pull)
    }

    fn section(&self, description: &Description) -> String {
        let words = self.words(ForTheForge::Pull(&description.content));
        let mut section = text::head(words.trim(), MAX_SECTION_BYTES);
        section.extend(
            description
                .closes
                .map(|issue| format!("\n\nCloses #{issue}")),
        );
        section
    }

    /// Finds a branch's pull request. Anyone can open one from that branch, and an earlier branch
    /// may have had its name.
    async fn find(&self, branch: &str, known: Option<u64>) -> Result<Option<Pull>> {
        let Origin { forge, remote, .. } = &self.origin;
        if let Some(number) = known {
            return Ok(Some(forge.pull(number).await?));
        }
        let tip = remote.tip_of(branch).await?.unwrap_or_default();
        for pull in forge.pulls_from(branch, &self.base).await? {
            let is_of_this_work = pull.state == PullState::Open || pull.head_commit == tip;
            if is_of_this_work && self.origin.may_be_ralph(&pull.author).await? {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }
}

fn marked(body: String, is_own_draft: bool) -> String {
    match is_own_draft {
        true => format!("{body}\n\n{OWN_DRAFT}"),
        false => body,
    }
}

/// Returns a body in which a section has this text. One that it lacks is added at its end, but a
/// round goes on top, since its verdict is the one that holds.
fn with_section(body: &str, section: Section, text: &str) -> String {
    let name: &str = section.into();
    let (begin, end) = (
        format!("<!-- ralph:{name} -->"),
        format!("<!-- /ralph:{name} -->"),
    );
    let around = body.split_once(&begin).and_then(|(above, rest)| {
        let (_, below) = rest.split_once(&end)?;
        Some((above.trim(), below.trim()))
    });
    let (above, below) = around.unwrap_or(match section {
        Section::Work => (body.trim(), ""),
        Section::Round => ("", body.trim()),
    });
    let body = format!("{above}\n\n{begin}\n\n{text}\n\n{end}\n\n{below}");
    body.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_of_a_round_comes_first() {
        let body = with_section("Verified", Section::Round, "Needs review");
        assert!(body.find("Needs review") < body.find("Verified"));
    }

    #[test]
    fn a_persons_words_around_a_section_stay() {
        let body = format!(
            "Above\r\n{}\r\nBelow",
            with_section("", Section::Work, "old")
        );

        let rewritten = with_section(&body, Section::Work, "new");

        let expected = "Above\n\n<!-- ralph:work -->\n\nnew\n\n<!-- /ralph:work -->\n\nBelow";
        assert_eq!(rewritten, expected);
    }
}
