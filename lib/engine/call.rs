//! One call to a worker: started, watched, cut off if need be, and read.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{Local, Utc};

use super::admission::Permit;
use super::job::Job;
use super::{Flow, endings, logs};
use crate::exec::process::{self, Program};
use crate::policy::between;
use crate::policy::event::{CallEnd, CallStart, Cut, Event};
use crate::policy::failure::{Failure, Kind};
use crate::policy::retry::{Attempt, Remedy, remedy};
use crate::policy::session::{Session, is_valid_id};
use crate::policy::steering::Delivery;
use crate::policy::tasks::Phase;
use crate::policy::tools::Tool;
use crate::text;
use crate::worker::output::Output;
use crate::worker::{Call, Live, Reply, claude_hooks};

const IDLE_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// How long a CLI may stay after its result, or after it was asked to end the call.
const GRACE: Duration = Duration::from_secs(5);
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

/// What to ask of the worker.
#[derive(Default)]
pub(super) struct Order {
    /// Set for a read-only call.
    pub phase: Option<Phase>,
    pub protocol: String,
    pub message: String,
    pub model: Option<String>,
    pub resume: Option<Session>,
    pub handover: bool,
    pub messages: Vec<i64>,
    /// Where to run, if not in the job's own folder.
    pub folder: Option<PathBuf>,
}

/// A call that is over.
pub(super) struct Made {
    pub start: CallStart,
    pub reply: Reply,
    pub cut: Option<Cut>,
    pub seconds: f64,
    pub used_tools: bool,
}

/// Why a call's process is being ended.
enum End {
    Cut(Cut),
    /// It has given its result.
    Lingering,
}

impl Job {
    pub(super) fn launch(&self, order: &Order, new_session: &str) -> Result<Program> {
        let (site, state) = (&self.site, self.site.run.state());
        let lanes = state.run.running().count().max(1) as f64;
        let share = state
            .run
            .start
            .caps
            .cost_left(&state.run.spent)
            .map(|left| left / lanes);
        let own = self
            .terms
            .as_ref()
            .and_then(|terms| terms.caps.max_cost)
            .map(|cap| cap - self.state().spent.cost_usd);
        let program = self.worker.launch(&Call {
            settings: &site.settings,
            protocol: &order.protocol,
            message: &order.message,
            scratch: &site.scratch,
            resume: order.resume.as_ref(),
            new_session,
            model: order.model.as_deref(),
            effort: state.effort.or(site.settings.effort),
            cost_left: share
                .into_iter()
                .chain(own)
                .reduce(f64::min)
                .map(|left| ((left * 1e6).round() / 1e6).max(1e-6)),
            read_only: order.phase.is_some(),
            hook: &self.tool_hook,
            off_limits: self.terms.as_ref().map_or(&[], |terms| &terms.off_limits),
            git_dirs: &[
                site.project.repo.git_dir.clone(),
                site.project.repo.common_dir.clone(),
            ],
        })?;
        Ok(site.confine(program))
    }

    pub(super) async fn call(&mut self, permit: Permit, order: &mut Order) -> Result<Made> {
        let (run, settings) = (self.site.run.clone(), self.site.settings.clone());
        let account = run
            .state()
            .accounts
            .get(self.worker.name())
            .copied()
            .unwrap_or_default();
        if account
            .fallback_until
            .is_some_and(|until| Utc::now() < until)
            && settings.fallback_model.is_some()
        {
            order.model.clone_from(&settings.fallback_model);
        }
        let session = order.resume.as_ref().map_or_else(
            || uuid::Uuid::new_v4().to_string(),
            |session| session.id.clone(),
        );
        let mut program = self.launch(order, &session)?;
        program.set("RALPH_JOB", text::line(&self.site.job, 200));
        let [stdout, stderr] = run.call_logs(settings.live);
        let outputs = [logs::fresh(&stdout)?, logs::fresh(&stderr)?];
        let tree = self.site.tree().await?;
        let start = CallStart {
            number: self.loop_number(),
            phase: order.phase,
            worker: self.worker.name().into(),
            model: order.model.clone(),
            session,
            resumed: order.resume.is_some(),
            handover: order.handover,
            messages: order.messages.clone(),
            tree,
            stdout: run.project.layout.relative(&stdout),
            stderr: run.project.layout.relative(&stderr),
        };
        let mut output = Output::follow(&stdout, &stderr)?;
        self.site.record(Event::CallStarted(start.clone()))?;
        drop(permit);

        let live_log = run.views.live_log(&run.state(), &self.site.job);
        let mut live_log = logs::fresh(&live_log)?;
        let mut show = |live: Live| {
            let _ = live_log.write_all(live.render(&settings).unwrap_or_default().as_bytes());
            run.listener.live(&self.site.job, &live, &run.state());
            if let (Live::Tool { name, detail }, false) = (live, self.worker.abilities().hooks) {
                let _ = self.site.record(Event::ToolStarted(Tool {
                    name: text::line(&name, 80),
                    detail,
                    ..Tool::default()
                }));
            }
        };
        let mut watch = Watch::new();
        let folder = order
            .folder
            .as_ref()
            .unwrap_or(&self.site.project.layout.root);
        let process::Exit { code, cut: end } =
            process::supervise(&program, folder, outputs, process::Grace::ForResult, || {
                run.poll();
                output.read(&*self.worker, 64, &mut show);
                watch.look(self, &mut output)
            })
            .await?;
        let seconds = watch.began.elapsed().as_secs_f64();
        output.grew();
        let size = output.size();
        let mut reply = self
            .read_reply(output, code, order.resume.as_ref(), show)
            .await?;
        // The worker may have deleted its logs.
        let _ = logs::settle(&stdout, &stderr, &reply.fields);
        run.poll();
        self.site.touch();

        let activity = self.state().call.as_ref().map(|call| {
            (
                call.activity.calls > 0,
                call.looping.is_some(),
                call.denials.clone(),
            )
        });
        let (used_tools, looped, guarded) = activity.unwrap_or_default();
        reply
            .denials
            .retain(|denial| !guarded.iter().any(|known| known.what == denial.what));
        reply.denials.extend(guarded);
        let mut cut = match end {
            Some(End::Cut(cut)) => Some(cut),
            _ => looped.then_some(Cut::ToolLoop),
        };
        if cut == Some(Cut::Idle)
            && !used_tools
            && (self.worker.abilities().hooks || size == 0)
            && self.site.tree().await? == start.tree
        {
            (cut, reply.failure) = (
                None,
                Some(Failure::new(
                    Kind::Transient,
                    "it went silent before any tool call, and was ended at `idle_timeout`",
                )),
            );
        } else if cut.is_some() {
            (reply.text, reply.fields, reply.failure) = Default::default();
        }
        if reply.usage.cost_usd.is_none()
            && reply.failure.is_none()
            && run.state().run.start.caps.max_cost.is_some()
        {
            reply
                .warnings
                .push("a call did not report its cost, so `max_cost` cannot count it".into());
        }
        for warning in std::mem::take(&mut reply.warnings)
            .into_iter()
            .filter(|warning| self.warned.insert(warning.clone()))
        {
            self.site.run.warn(&self.site.job, warning)?;
        }
        run.prune_logs(size);
        Ok(Made {
            start,
            reply,
            cut,
            seconds,
            used_tools,
        })
    }

    pub(super) async fn read_reply(
        &self,
        output: Output,
        code: i32,
        resumed: Option<&Session>,
        show: impl FnMut(Live),
    ) -> Result<Reply> {
        let (draft, mut finished) = output.finish(&*self.worker, code, show).await;
        if let Some(program) = self.worker.follow_up(&finished, resumed) {
            let (answer, began) = (self.site.scratch.join("follow-up"), Instant::now());
            let outputs = [
                logs::fresh(&answer)?,
                logs::fresh(&self.site.scratch.join("follow-up-errors"))?,
            ];
            let patience = || Duration::from_secs(if self.site.run.must_stop() { 2 } else { 120 });
            let overdue = || (began.elapsed() > patience()).then_some(());
            let process::Exit { code, .. } = process::supervise(
                &self.site.confine(program),
                &self.site.project.layout.root,
                outputs,
                process::Grace::Brief,
                overdue,
            )
            .await?;
            finished.follow_up = (code == 0).then_some(answer);
        }
        Ok(self.worker.reply(draft, &finished, resumed))
    }

    /// The session to go on with after a call.
    pub(super) fn session_after(&self, made: &Made) -> Option<Session> {
        let (earlier, reply) = (
            self.state().session.clone().filter(|_| made.start.resumed),
            &made.reply,
        );
        if reply.failure.is_some() && !made.used_tools && earlier.is_none() {
            return None;
        }
        let chosen = (earlier.is_some()
            || (self.worker.abilities().names_sessions
                && (made.cut.is_some()
                    || made.used_tools
                    || !self.worker.abilities().streams_events)))
            .then(|| made.start.session.clone());
        // A failure to resume may report the id of an empty session.
        let reported = reply
            .session
            .clone()
            .filter(|id| is_valid_id(id) && (reply.failure.is_none() || earlier.is_none()));
        let id = reported
            .or(chosen)
            .filter(|_| self.site.settings.session_continuity)?;
        let began = self
            .state()
            .call
            .as_ref()
            .map_or_else(Utc::now, |call| call.began);
        let earlier = earlier.unwrap_or(Session {
            began,
            worker: self.worker.name().into(),
            ..Session::default()
        });
        Some(Session {
            id,
            context: reply.context.unwrap_or(earlier.context),
            totals: reply.totals.unwrap_or(earlier.totals),
            ..earlier
        })
    }

    /// Records a failed call with what is to be done about it, and ends the job if nothing can be.
    pub(super) fn fail(&self, made: &Made, failure: Failure, call: CallEnd) -> Flow<()> {
        let fallback = &self.site.settings.fallback_model;
        let attempt = Attempt {
            now: Utc::now(),
            resumed: made.start.resumed,
            can_fall_back: fallback.is_some() && *fallback != made.start.model,
            jitter: fastrand::f64(),
        };
        let remedy = remedy(&failure, self.state().streak, attempt, &Local);
        self.site.record(Event::CallFailed {
            failure: failure.clone(),
            remedy: Some(remedy),
            call,
        })?;
        match remedy {
            Remedy::DropSession => Ok(self.end_session("session_unusable")?),
            Remedy::GiveUp => Err(endings::failed(&failure, &*self.worker, &made.start)),
            _ => Ok(()),
        }
    }
}

/// The clocks of a running call.
struct Watch {
    began: Instant,
    /// The last sign of life in the output.
    alive: crate::policy::Time,
    checked_idle: Instant,
    wrote_progress: Instant,
}

impl Watch {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            began: now,
            alive: Utc::now(),
            checked_idle: now,
            wrote_progress: now,
        }
    }

    fn look(&mut self, job: &Job, output: &mut Output) -> Option<End> {
        let (run, state, now) = (&job.site.run, job.state(), Utc::now());
        let (call, elapsed) = (state.call.as_ref()?, self.began.elapsed());
        if output.grew() {
            self.alive = now;
        }
        if self.wrote_progress.elapsed() >= PROGRESS_EVERY {
            self.wrote_progress = Instant::now();
            let _ = run.views.progress(&run.state());
        }
        if output.draft.complete {
            return (run.must_stop()
                || between(self.alive, now) >= GRACE
                || elapsed >= job.site.settings.timeout)
                .then_some(End::Lingering);
        }
        let deadline = run.state().run.start.caps.deadline(run.state().run.since);
        let task_time = job.terms.as_ref().is_some_and(|terms| {
            state.busy_seconds + elapsed.as_secs_f64() >= terms.time.as_secs_f64()
        });
        let cut = if run.must_stop() {
            Cut::Stop
        } else if call.start.phase.is_none()
            && state.inbox.waiting_as(Delivery::Interrupt).next().is_some()
        {
            Cut::Interrupt
        } else if task_time || deadline.is_some_and(|deadline| now >= deadline) {
            Cut::Budget
        } else if elapsed >= job.site.settings.timeout {
            Cut::Timeout
        } else if call
            .looping
            .is_some_and(|since| between(since, now) >= GRACE)
        {
            Cut::ToolLoop
        } else if self.has_hung(job, call) {
            Cut::Idle
        } else {
            return None;
        };
        Some(End::Cut(cut))
    }

    fn has_hung(&mut self, job: &Job, call: &crate::policy::job::OpenCall) -> bool {
        // Telling whether a tool is over can mean reading the transcript.
        if self.checked_idle.elapsed() < Duration::from_millis(500) {
            return false;
        }
        self.checked_idle = Instant::now();
        let limit = job.site.settings.idle_timeout;
        if !job.worker.abilities().hooks {
            return limit.is_some_and(|limit| between(self.alive, Utc::now()) >= limit);
        }
        let is_over = |tool: &Tool| {
            call.transcript
                .as_ref()
                .is_some_and(|path| claude_hooks::has_result(Path::new(path), tool))
        };
        call.activity.heard.is_some()
            && call.activity.has_hung(
                self.alive,
                Utc::now(),
                limit.unwrap_or(IDLE_TIMEOUT),
                is_over,
            )
    }
}
