//! A run's use of its ntfy topic: it posts there, and takes the presses of its own buttons.
//!
//! No text from the topic goes any further. It is only compared with what the buttons send.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;

use super::control::events_of_an_answer;
use super::run::Run;
use crate::ntfy::{Button, Client, Post};
use crate::policy::event::{Event, RUN};
use crate::policy::outcome::Ending;
use crate::policy::questions::{OpenQuestion, press};
use crate::policy::wait::Wait;
use crate::wording::{Notice, Phrase};

/// The pause after a failure doubles from the first of these to the second.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const MESSAGES_HELD: usize = 64;

pub(super) struct Phone {
    run: Rc<Run>,
    client: Client,
    /// Makes the keys of this run's buttons, which nobody must guess.
    secret: Uuid,
    /// The topic's messages, while a button may be pressed.
    messages: Option<mpsc::Receiver<String>>,
    /// When to try again, and after how long a pause, if the last post has failed.
    retry: Option<(Instant, Duration)>,
}

impl Phone {
    pub fn of(run: &Rc<Run>) -> Option<Self> {
        let settings = &run.settings;
        Some(Self {
            run: run.clone(),
            client: Client::new(settings.ntfy.clone()?, settings.ntfy_token.as_deref()),
            secret: Uuid::new_v4(),
            messages: None,
            retry: None,
        })
    }

    pub async fn take_in_earlier_presses(&mut self) {
        if self.has_buttons() {
            let messages = self.call(|client| client.earlier_messages()).await;
            messages.iter().flatten().for_each(|one| self.take_in(one));
        }
    }

    /// Posts each open question that is not on the phone yet.
    pub async fn post_questions(&mut self) {
        let state = self.run.state().questions.clone();
        for question in state.all().iter().filter(|one| one.key.is_none()) {
            // A post that seems to have failed may have arrived, so each try has the same key.
            let key = format!("{}-{}", self.secret.simple(), question.id);
            if !self.is_pausing() && self.post(self.post_of(question, &key)).await {
                let id = question.id;
                // A journal that cannot be written fails the run's next step.
                let _ = self
                    .run
                    .recorder
                    .record(RUN, Event::QuestionPosted { id, key });
            }
        }
    }

    fn post_of(&self, question: &OpenQuestion, key: &str) -> Post {
        let button = |(place, choice): (usize, &String)| Button {
            label: choice.clone(),
            sends: press(key, place),
        };
        Post {
            is_urgent: true,
            buttons: question
                .query
                .choices
                .iter()
                .enumerate()
                .map(button)
                .collect(),
            ..self.plain_post(Phrase::Question(question))
        }
    }

    /// Returns whether the wait is on the phone now.
    pub async fn post_a_wait(&mut self, wait: Wait) -> bool {
        !self.is_pausing() && self.post(self.plain_post(Phrase::LongWait(wait))).await
    }

    pub async fn post_the_ending(&mut self, ending: &Ending) {
        self.post(self.plain_post(Phrase::RunEnded(ending))).await;
    }

    fn plain_post(&self, phrase: Phrase) -> Post {
        Post {
            title: format!("Ralph: {}", self.run.project.name()),
            text: self.run.recorder.phrase(phrase),
            is_urgent: false,
            buttons: Vec::new(),
        }
    }

    async fn post(&mut self, post: Post) -> bool {
        let posted = self.call(move |client| client.publish(&post)).await;
        posted.is_some()
    }

    /// Calls the server. If that fails, the user is warned and the run goes on.
    async fn call<T: Send + 'static>(
        &mut self,
        call: impl FnOnce(&Client) -> Result<T> + Send + 'static,
    ) -> Option<T> {
        let client = self.client.clone();
        let result = tokio::task::spawn_blocking(move || call(&client))
            .await
            .ok()?;
        let last_pause = self.retry.take().map(|(_, pause)| pause);
        if let Err(error) = &result {
            let pause = last_pause.map_or(FIRST_PAUSE, longer);
            self.retry = Some((Instant::now() + pause, pause));
            let _ = self
                .run
                .warn_once(RUN, &Notice::NtfyFails(format!("{error:#}")));
        }
        result.ok()
    }

    fn is_pausing(&self) -> bool {
        self.retry.is_some_and(|(at, _)| Instant::now() < at)
    }

    fn has_buttons(&self) -> bool {
        let state = self.run.state();
        let mut questions = state.questions.all().iter();
        questions.any(|one| one.key.is_some() && !one.query.choices.is_empty())
    }

    /// Waits for one message on the topic and takes it in, or waits until a post may be tried again.
    pub async fn listen(&mut self) {
        if !self.has_buttons() {
            self.messages = None;
        } else if self.messages.is_none() {
            self.messages = Some(subscribe(self.client.clone()));
        }
        let retry_at = self.retry.map(|(at, _)| at).filter(|_| self.is_pausing());
        let messages = &mut self.messages;
        tokio::select! {
            Some(message) = async { messages.as_mut()?.recv().await } => self.take_in(&message),
            () = sleep_until(retry_at.unwrap_or_else(Instant::now)), if retry_at.is_some() => {}
            else => std::future::pending().await,
        }
    }

    /// Answers a question, if the message is the press of one of its buttons. That closes it, so a
    /// second press finds nothing.
    fn take_in(&self, message: &str) {
        let recorder = &self.run.recorder;
        let questions = self.run.state().questions.clone();
        if let Some((question, choice)) = questions.pressed(message) {
            let _ = recorder.decide(&question.job, |state| {
                events_of_an_answer(state, question, choice, recorder.wording(), true)
            });
        }
    }
}

fn longer(pause: Duration) -> Duration {
    (pause * 2).min(LONGEST_PAUSE)
}

/// Follows the topic on a thread of its own, for as long as the receiver is kept.
fn subscribe(client: Client) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel(MESSAGES_HELD);
    std::thread::spawn(move || {
        let mut pause = FIRST_PAUSE;
        while !sender.is_closed() {
            let began = Instant::now();
            // Whatever has ended the connection, the next one gets all that was missed.
            let _ = client.listen(|message| match message {
                Some(message) => sender.blocking_send(message).is_ok(),
                None => !sender.is_closed(),
            });
            if began.elapsed() > LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            std::thread::sleep(pause);
            pause = longer(pause);
        }
    });
    receiver
}
