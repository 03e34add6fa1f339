//! Waits out a forge that does not answer for now.

use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use super::ForgeError;
use crate::error::of_one_task;
use crate::exec::process::TICK;
use crate::exec::stop::{self, Interrupted};
use crate::policy::Time;
use crate::policy::event::RUN;
use crate::recorder::Recorder;
use crate::wording::Notice;

const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_mins(1);
/// A rate limit ends within the hour.
const LONGEST_STATED_WAIT: Duration = Duration::from_mins(65);
/// After a request to stop, there is still a moment for telling the forge.
const GRACE_AFTER_STOP: Duration = Duration::from_secs(3);

/// How long Ralph keeps trying.
#[derive(Clone, Copy)]
pub(crate) struct Patience<'a> {
    limit: Duration,
    /// The run that is told of each wait, and whose end ends the waiting.
    run: Option<&'a Recorder>,
}

impl<'a> Patience<'a> {
    /// For a person at the terminal, before a run has started.
    pub const BRIEF: Self = Self {
        limit: Duration::from_secs(20),
        run: None,
    };
    /// For what a later step does anyway.
    pub const NONE: Self = Self {
        limit: Duration::ZERO,
        run: None,
    };

    pub fn of_a_run(run: &'a Recorder) -> Self {
        Self {
            limit: Duration::from_mins(30),
            run: Some(run),
        }
    }

    /// Does `attempt` until the forge gives an answer. A write may have taken effect though it has
    /// failed, so an attempt must look before it writes.
    ///
    /// A refusal is an error of one task. A bad token or a lost forge is one of the whole run.
    pub async fn with<T>(self, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        let began = Utc::now();
        let mut backoff = FIRST_WAIT;
        loop {
            let error = match unless_stopped(attempt()).await {
                Ok(value) => return Ok(value),
                Err(error) => error.downcast::<ForgeError>()?,
            };
            let stated = match &error {
                ForgeError::Passing { retry_after, .. } => *retry_after,
                ForgeError::BadToken { .. } => return Err(error.into_problem()),
                _ => return Err(of_one_task(error.into_problem())),
            };
            let wait = stated.unwrap_or(backoff).max(FIRST_WAIT);
            let until = Utc::now() + wait;
            let is_in_time = match (stated, self.run) {
                (Some(stated), Some(_)) => stated <= LONGEST_STATED_WAIT,
                _ => until <= began + self.limit,
            };
            if !is_in_time || self.would_outlast_the_run(began, until) {
                return Err(error.into_problem());
            }
            if let Some(run) = self.run {
                let cause = error.to_string();
                run.notice(RUN, &Notice::ForgeIsAway { cause, wait })?;
            }
            while Utc::now() < until {
                if self.is_stopping() {
                    return Err(error.into_problem());
                }
                tokio::time::sleep(TICK).await;
            }
            backoff = LONGEST_WAIT.min(backoff * 2);
        }
    }

    /// A run that has used up its time still gets a brief while to hand in its work.
    fn would_outlast_the_run(self, began: Time, until: Time) -> bool {
        let deadline = self.run.and_then(|recorder| {
            let run = &recorder.state().run;
            run.start.caps.deadline(run.since).filter(|_| run.is_open())
        });
        deadline.is_some_and(|deadline| until > deadline.max(began + Self::BRIEF.limit))
    }

    fn is_stopping(self) -> bool {
        let is_asked_to = |recorder: &Recorder| recorder.state().run.is_stopping;
        stop::requests() > 0 || self.run.is_some_and(is_asked_to)
    }
}

async fn unless_stopped<T>(attempt: impl Future<Output = Result<T>>) -> Result<T> {
    let grace_is_over = async {
        stop::requested().await;
        tokio::time::sleep(GRACE_AFTER_STOP).await;
    };
    tokio::select! {
        result = attempt => result,
        () = grace_is_over => Err(Interrupted.into()),
    }
}
