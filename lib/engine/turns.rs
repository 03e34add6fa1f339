//! The one loop: call, observe, judge, and again.

use std::convert::Infallible;

use anyhow::Result;
use chrono::Utc;
use serde_json::json;

use super::call::Made;
use super::job::Job;
use super::{Flow, endings};
use crate::policy::breaker::{Breaker, Opened};
use crate::policy::errors::Errors;
use crate::policy::event::{CallEnd, Cut, Event, Loop, Occasion};
use crate::policy::failure::{Failure, Kind};
use crate::policy::outcome::{Ending, NEEDS_APPROVAL, Outcome};
use crate::policy::session::Course;
use crate::policy::steering::Stage;
use crate::policy::{between, signals};
use crate::text;
use crate::worker::output::Output;

/// How much of a final message is kept.
const MESSAGE: usize = 64_000;

/// What the breaker counts of a loop.
struct Turn {
    errors: Errors,
    output: usize,
    excused: bool,
    cut: Option<Cut>,
    changed_files: bool,
    event: Event,
}

impl Job {
    /// Only an ending leaves it.
    pub async fn work(&mut self) -> Flow<Infallible> {
        self.pass_breaker().await?;
        self.first_check().await?;
        // A finish may stand already: the plan was ticked before this start, or Ralph died at the gate.
        let was_refused = self.terms.is_some() && self.state().refused.is_some();
        if !was_refused {
            self.gate().await?;
        }
        loop {
            let turn = self.take_turn().await?;
            let event = turn.event.clone();
            let judged = self.judge(turn).await;
            if self.site.settings.after_loop.is_some() {
                self.site
                    .run
                    .hook(
                        "after_loop",
                        &self.site.settings.after_loop,
                        &self.site.job,
                        &event,
                    )
                    .await;
                self.site.touch();
            }
            judged?;
        }
    }

    /// A start while the breaker is open makes no call, unless something has changed.
    async fn pass_breaker(&mut self) -> Flow<()> {
        if self.state().tally.breaker() != Breaker::Open {
            return Ok(());
        }
        if self.site.settings.auto_reset_circuit {
            return Ok(self.site.record(Event::CircuitReset)?);
        }
        let (world, now, cooldown) = (self.world().await?, Utc::now(), self.site.settings.cooldown);
        let opened = self.state().opened.unwrap_or(Opened { at: now, world });
        let message_waiting = self.state().inbox.at(Stage::Waiting).next().is_some();
        match opened.lifted(now, cooldown, world, message_waiting) {
            Some(reason) => Ok(self.site.record(Event::BreakerLifted {
                reason: reason.into(),
            })?),
            None => Err(endings::stuck(
                &self.state(),
                &self.plan()?,
                Some(opened.at + cooldown),
            )),
        }
    }

    pub(super) async fn first_check(&mut self) -> Flow<()> {
        if self.state().first.is_none() && !self.checks.is_empty() {
            self.run_check(Occasion::First).await?;
        }
        Ok(())
    }

    /// Calls until one call is a loop.
    async fn take_turn(&mut self) -> Flow<Turn> {
        let mut hook = None;
        loop {
            let permit = self.admit(true).await?;
            if let Some((_, Course::End(reason))) = self.session_course() {
                self.end_session(reason)?;
            }
            if hook.is_none() && self.site.settings.before_loop.is_some() {
                let event = json!({ "event": "loop_starting", "number": self.loop_number(), "plan": self.plan()?.count() });
                hook = Some(
                    self.site
                        .run
                        .hook(
                            "before_loop",
                            &self.site.settings.before_loop,
                            &self.site.job,
                            &event,
                        )
                        .await,
                );
                self.site.touch();
            }
            let mut order = self.compose(hook.as_ref().and_then(Option::as_deref))?;
            let made = self.call(permit, &mut order).await?;
            let call = self.account_for(&made).await?;
            match made.reply.failure.clone() {
                Some(failure) => self.fail(&made, failure, call)?,
                None => {
                    return Ok(self.end_loop(
                        &made,
                        call,
                        &[&order.message, &order.protocol, &self.request()?],
                    )?);
                }
            }
        }
    }

    async fn account_for(&mut self, made: &Made) -> Result<CallEnd> {
        self.checked = None;
        let told = made.reply.failure.is_none() && made.cut.is_none();
        let observed = Some(self.observe(&made.start.tree, told).await?);
        Ok(CallEnd {
            seconds: made.seconds,
            usage: made.reply.usage,
            session: self.session_after(made),
            observed,
        })
    }

    fn end_loop(&self, made: &Made, call: CallEnd, sent: &[&str]) -> Result<Turn> {
        let Made {
            start, reply, cut, ..
        } = made;
        let reading = signals::read(&reply.text, &reply.fields, sent);
        let changed_files = call
            .observed
            .as_ref()
            .is_some_and(|observed| observed.files_changed > 0);
        let event = Event::LoopEnded(Loop {
            number: start.number,
            call,
            summary: cut.map_or(reading.summary, |cut| cut.describe().into()),
            message: text::ends(&reading.prose, MESSAGE),
            signals: reading.signals,
            denials: reply.denials.clone(),
            cut: *cut,
        });
        self.site.record(event.clone())?;
        let excused =
            start.handover || cut.is_some_and(|cut| cut.by_a_person() || cut == Cut::Budget);
        Ok(Turn {
            errors: Errors::of(&reading.prose),
            output: reply.text.len(),
            excused,
            cut: *cut,
            changed_files,
            event,
        })
    }

    /// The gate, then the breaker.
    async fn judge(&mut self, turn: Turn) -> Flow<()> {
        let Turn {
            mut errors,
            output,
            mut excused,
            cut,
            ..
        } = turn;
        if self.terms.as_ref().is_some_and(|terms| terms.on_bus)
            && self.state().claims.last.needs_approval
        {
            return Err(Ending::new(
                Outcome::NeedsReview,
                NEEDS_APPROVAL,
                "the worker waits for a person's approval",
                "",
            ));
        }
        if !cut.is_some_and(Cut::by_a_person) {
            if let Some(refusal) = self.gate().await? {
                // A task's refusals count against its retries instead.
                excused |= self.terms.is_some();
                errors = errors.union(&refusal);
            }
            if self.site.settings.verify_each_loop
                && turn.changed_files
                && self.checked.is_none()
                && !self.checks.is_empty()
            {
                self.run_check(Occasion::Feedback).await?;
            }
        }
        let before = self.state().tally.breaker();
        self.site.record(Event::LoopJudged {
            errors,
            output,
            excused,
        })?;
        let (breaker, reason) = (self.state().tally.breaker(), self.state().tally.reason());
        let is_blocked = self.state().claims.is_blocked()
            && self.state().inbox.at(Stage::Waiting).next().is_none();
        if is_blocked && breaker != Breaker::Open {
            return Err(endings::stuck(&self.state(), &self.plan()?, None));
        }
        if breaker != before {
            self.site.record(Event::BreakerChanged {
                to: breaker,
                reason,
            })?;
        }
        match (breaker, cut) {
            (Breaker::Open, _) => {
                self.end_session("circuit_breaker_trip")?;
                return Err(endings::stuck(&self.state(), &self.plan()?, None));
            }
            (Breaker::HalfOpen, _) if !excused => self.end_session("circuit_breaker_half_open")?,
            (_, Some(Cut::ToolLoop)) => self.end_session("tool_loop")?,
            _ => {}
        }
        Ok(())
    }

    /// Accounts for a call that was under way when Ralph died, from what its keeper left in the logs.
    pub(super) async fn recover(&mut self) -> Result<()> {
        let Some(open) = self.state().call.clone() else {
            return Ok(());
        };
        let (start, root) = (open.start, &self.site.run.project.layout.root);
        let resumed = self.state().session.clone().filter(|_| start.resumed);
        let ended = std::fs::metadata(root.join(&start.stdout))
            .and_then(|log| log.modified())
            .map_or(open.began, Into::into);
        let mut reply = match Output::follow(&root.join(&start.stdout), &root.join(&start.stderr)) {
            Ok(output) if start.worker == self.worker.name() => {
                self.read_reply(output, 0, resumed.as_ref(), drop).await?
            }
            _ => crate::worker::Reply::default(),
        };
        // Its result, if it has one, may be an interrupted call's: the files and the cost count, the words do not.
        reply.failure = None;
        let made = Made {
            start,
            reply,
            cut: Some(Cut::Stop),
            seconds: between(open.began, ended).as_secs_f64(),
            used_tools: open.activity.calls > 0,
        };
        let call = match made.start.phase {
            None if self.site.project.repo.has(&made.start.tree).await? => {
                self.account_for(&made).await?
            }
            _ => CallEnd {
                seconds: made.seconds,
                usage: made.reply.usage,
                ..CallEnd::default()
            },
        };
        let failure = Failure::new(
            Kind::Unknown,
            "a call was under way when Ralph died; its files and its session are kept",
        );
        self.site.record(Event::CallFailed {
            failure,
            remedy: None,
            call,
        })
    }
}
