//! A person's messages to a job, and when each is due.

use serde::{Deserialize, Serialize};

/// Delivered messages are repeated to later sessions; beyond this many, the oldest are forgotten.
const REMEMBERED: usize = 50;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// A follow-up, until the work is otherwise finished.
    Held,
    Waiting,
    /// Handed over, with no sign yet that the model has read it.
    Sent,
    Delivered,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: i64,
    pub text: String,
    pub mode: Delivery,
    pub task: Option<String>,
    pub stage: Stage,
    /// It was sent in a call that broke off, so the model may have seen it.
    pub again: bool,
}

impl Message {
    pub fn new(id: i64, text: &str, mode: Delivery, task: Option<String>) -> Self {
        let stage = if mode == Delivery::Followup {
            Stage::Held
        } else {
            Stage::Waiting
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

    /// As the model reads it.
    pub fn wording(&self) -> String {
        let mark = if self.again {
            "(Sent again after a call broke off: you may have seen this already.) "
        } else {
            ""
        };
        format!("{mark}{}", self.text)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inbox(Vec<Message>);

impl Inbox {
    pub fn all(&self) -> &[Message] {
        &self.0
    }

    pub fn at(&self, stage: Stage) -> impl Iterator<Item = &Message> {
        self.0.iter().filter(move |message| message.stage == stage)
    }

    pub fn add(&mut self, message: Message) {
        if !self.0.iter().any(|known| known.id == message.id) {
            self.0.push(message);
        }
        if self.at(Stage::Delivered).count() > REMEMBERED {
            let oldest = self.at(Stage::Delivered).next().map(|message| message.id);
            self.0.retain(|message| Some(message.id) != oldest);
        }
    }

    /// Drops the messages that `other` has delivered.
    pub fn drop_delivered_by(&mut self, other: &Self) {
        self.0.retain(|message| {
            !other
                .at(Stage::Delivered)
                .any(|delivered| delivered.id == message.id)
        });
    }

    pub fn waiting_as(&self, mode: Delivery) -> impl Iterator<Item = &Message> {
        self.at(Stage::Waiting)
            .filter(move |message| message.mode == mode)
    }

    pub fn send(&mut self, ids: &[i64]) {
        self.0
            .iter_mut()
            .filter(|message| ids.contains(&message.id))
            .for_each(|message| message.stage = Stage::Sent);
    }

    /// The model has answered, so it has read what was sent.
    pub fn confirm(&mut self) {
        self.advance(Stage::Sent, Stage::Delivered);
    }

    /// The call broke off: what was sent and not confirmed is due again.
    pub fn doubt(&mut self) {
        self.0
            .iter_mut()
            .filter(|message| message.stage == Stage::Sent)
            .for_each(|message| message.again = true);
        self.advance(Stage::Sent, Stage::Waiting);
    }

    pub fn release_followups(&mut self) {
        self.advance(Stage::Held, Stage::Waiting);
    }

    fn advance(&mut self, from: Stage, to: Stage) {
        self.0
            .iter_mut()
            .filter(|message| message.stage == from)
            .for_each(|message| message.stage = to);
    }
}
