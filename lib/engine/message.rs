//! The message of a loop: the request, and all that has changed since the worker last heard from Ralph.

use anyhow::Result;
use chrono::Utc;
use serde_json::json;

use super::call::Order;
use super::check::named;
use super::job::Job;
use crate::policy::breaker::Breaker;
use crate::policy::event::{Cut, MAIN, Occasion};
use crate::policy::gate::Refusal;
use crate::policy::session::{Course, Session};
use crate::policy::steering::{Delivery, Message, Stage};
use crate::{files, templates, text};

const OPEN_ITEMS: usize = 15;
const NOTES: usize = 16_000;

impl Job {
    /// Relative to the project.
    pub(super) fn notes_file(&self) -> String {
        let task = if self.site.job == MAIN {
            String::new()
        } else {
            format!("-{}", text::slug(&self.site.job))
        };
        format!("{}.ralph_notes{task}.md", self.site.project.layout.base)
    }

    /// What becomes of the job's session in the next loop, if it has one.
    pub(super) fn session_course(&self) -> Option<(Session, Course)> {
        let (state, settings) = (self.state(), &self.site.settings);
        let session = state.session.clone()?;
        let course = match settings.session_continuity {
            true => session.course(
                self.worker.name(),
                Utc::now(),
                settings.session_expiry,
                state.handover_asked,
            ),
            false => Course::End("no_continue"),
        };
        Some((session, course))
    }

    /// `hook` is what `before_loop` printed.
    pub(super) fn compose(&self, hook: Option<&str>) -> Result<Order> {
        let (root, settings) = (&self.site.project.layout.root, &self.site.settings);
        let (resume, course) = self
            .session_course()
            .filter(|(_, course)| !matches!(course, Course::End(_)))
            .unzip();
        let (run, state, plan, fresh) = (
            self.site.run.state(),
            self.state(),
            self.plan()?,
            resume.is_none(),
        );
        let (interrupts, messages): (Vec<&Message>, Vec<&Message>) = state
            .inbox
            .at(Stage::Waiting)
            .partition(|message| message.mode == Delivery::Interrupt);
        let wording = |messages: &[&Message]| {
            messages
                .iter()
                .map(|message| message.wording())
                .collect::<Vec<_>>()
        };
        let second_chance = state.tally.breaker() == Breaker::HalfOpen;
        let refused = state
            .refused
            .as_ref()
            .filter(|refused| !matches!(refused.refusal, Refusal::Message | Refusal::Followup));
        let check = state
            .check
            .as_ref()
            .filter(|check| state.check_is_news || (fresh && !check.passed()));
        let notes = if fresh {
            files::read(&root.join(self.notes_file()))?
        } else {
            None
        };
        let values = json!({
            "request": self.request()?.trim(),
            "number": self.loop_number(),
            "interrupts": wording(&interrupts),
            "messages": wording(&messages),
            "earlier_messages": state.inbox.at(Stage::Delivered).filter(|_| fresh).map(|message| &message.text).collect::<Vec<_>>(),
            "plan_file": self.watch.plan_file,
            "open_count": plan.open().count(),
            "open_items": text::some_of(plan.open().map(|item| text::head(&item.text, 300)), OPEN_ITEMS),
            "plan_finished": plan.count().is_finished() && self.loop_number() > 1,
            "request_changed": plan.count().is_finished() && self.has_new_request(),
            // A failed check's details come with its output.
            "refused": refused.map(|refused| json!({ "reason": refused.reason, "details": if refused.refusal == Refusal::FailedCheck { &[][..] } else { &refused.details } })),
            "check": check.map(|check| json!({ "first": check.occasion == Occasion::First, "verdict": check.verdict(), "output": check.output })),
            "checks": named(&self.checks),
            "suspects": state.suspects.iter().filter(|suspect| !suspect.told).map(|suspect| &suspect.text).collect::<Vec<_>>(),
            "summary": state.recent.back(),
            "looped_on": state.looped_on.as_ref().filter(|_| state.cut == Some(Cut::ToolLoop)),
            "timed_out": matches!(state.cut, Some(Cut::Timeout | Cut::Idle)),
            "asked": state.claims.last.question,
            "denials": state.denials.iter().map(|denial| &denial.what).collect::<Vec<_>>(),
            "second_chance": second_chance.then(|| state.tally.reason()),
            "tried": state.recent,
            "errors": state.errors.examples,
            "stalled": state.tally.is_stalling().then_some(state.tally.stalled),
            "notes": notes.map(|notes| text::ends(notes.trim(), NOTES)),
            "notes_file": self.notes_file(),
            "handover": course == Some(Course::HandOver),
            "budget_left": run.run.start.caps.nearly_spent(&run.run.spent, run.run.since, Utc::now()),
            "hook": hook,
        });
        Ok(Order {
            protocol: templates::render("prompts/protocol.md", ())?,
            message: templates::render("prompts/message.md", values)?,
            model: settings
                .escalate_model
                .clone()
                .filter(|_| second_chance)
                .or(settings.model.clone()),
            resume,
            handover: course == Some(Course::HandOver),
            messages: state
                .inbox
                .at(Stage::Waiting)
                .map(|message| message.id)
                .collect(),
            ..Order::default()
        })
    }
}
