//! A person's messages to a job, and how far each has got.

use serde::{Deserialize, Serialize};

/// Delivered messages are repeated to later sessions. Beyond this many, the oldest are forgotten.
const REMEMBERED: usize = 50;

/// When a message is to reach the worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// In the running call, with its next tool result; failing that, in the next loop
    #[default]
    Steer,
    /// In the next loop, with the others that came meanwhile
    Collect,
    /// When the work is otherwise finished, as one more loop
    Followup,
    /// Now: the call is ended, and the next begins with the message
    Interrupt,
}

/// How far a message has got. It moves down this list, but a broken call moves it back up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// A follow-up is held until the work is otherwise finished.
    Held,
    Waiting,
    /// It was handed over, but there is no sign yet that the model has read it.
    Sent,
    Delivered,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// The number of the event that sent it.
    pub id: i64,
    pub text: String,
    pub mode: Delivery,
    /// The one job that it is aimed at, if any.
    pub task: Option<String>,
    pub stage: Stage,
    /// Whether it was sent in a call that broke off, so that the model may have seen it.
    pub again: bool,
}

impl Message {
    pub(super) fn new(id: i64, text: &str, mode: Delivery, task: Option<String>) -> Self {
        let stage = match mode {
            Delivery::Followup => Stage::Held,
            _ => Stage::Waiting,
        };
        Self {
            id,
            text: text.into(),
            mode,
            task,
            stage,
            again: false,
        }
    }

    pub(super) fn is_for(&self, job: &str) -> bool {
        self.task.as_deref().is_none_or(|task| task == job)
    }
}

/// A job's messages, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inbox(Vec<Message>);

impl Inbox {
    pub fn all(&self) -> &[Message] {
        &self.0
    }

    pub fn at(&self, stage: Stage) -> impl Iterator<Item = &Message> {
        self.0.iter().filter(move |message| message.stage == stage)
    }

    pub(super) fn has(&self, stage: Stage) -> bool {
        self.at(stage).next().is_some()
    }

    pub(crate) fn waiting_as(&self, mode: Delivery) -> impl Iterator<Item = &Message> {
        self.at(Stage::Waiting)
            .filter(move |message| message.mode == mode)
    }

    /// Adds a message, unless it is here already.
    pub(super) fn add(&mut self, message: Message) {
        if !self.0.iter().any(|known| known.id == message.id) {
            self.0.push(message);
        }
        if self.at(Stage::Delivered).count() > REMEMBERED {
            let is_delivered = |message: &Message| message.stage == Stage::Delivered;
            if let Some(oldest) = self.0.iter().position(is_delivered) {
                self.0.remove(oldest);
            }
        }
    }

    /// Drops the messages that `other` has delivered.
    pub(super) fn drop_delivered_by(&mut self, other: &Self) {
        let is_delivered = |id: i64| other.at(Stage::Delivered).any(|message| message.id == id);
        self.0.retain(|message| !is_delivered(message.id));
    }

    pub(super) fn mark_sent(&mut self, ids: &[i64]) {
        for message in &mut self.0 {
            if ids.contains(&message.id) {
                message.stage = Stage::Sent;
            }
        }
    }

    /// Notes that the model has answered, and so has read what was sent.
    pub(super) fn confirm_sent(&mut self) {
        for message in self.at_mut(Stage::Sent) {
            message.stage = Stage::Delivered;
        }
    }

    /// Notes that the call broke off, so what was sent and not confirmed is due again.
    pub(super) fn resend(&mut self) {
        for message in self.at_mut(Stage::Sent) {
            message.stage = Stage::Waiting;
            message.again = true;
        }
    }

    pub(super) fn release_followups(&mut self) {
        for message in self.at_mut(Stage::Held) {
            message.stage = Stage::Waiting;
        }
    }

    fn at_mut(&mut self, stage: Stage) -> impl Iterator<Item = &mut Message> {
        self.0
            .iter_mut()
            .filter(move |message| message.stage == stage)
    }
}
