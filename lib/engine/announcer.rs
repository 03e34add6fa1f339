//! Tells the owner of questions, long waits and the end, on the desktop and on the phone.
//!
//! It works beside the jobs, so a slow server holds up no work.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use chrono::Utc;
use tokio::sync::oneshot;
use tokio::task::{self, JoinHandle};

use super::hooks;
use super::phone::Phone;
use super::run::Run;
use crate::policy::between;
use crate::policy::event::Mode;
use crate::policy::outcome::Ending;
use crate::policy::wait::{Wait, WaitKind};
use crate::wording::Phrase;

/// A shorter wait is not worth a message.
const LONG_WAIT: Duration = Duration::from_mins(10);

pub(super) struct Announcer {
    end: oneshot::Sender<Ending>,
    task: JoinHandle<()>,
}

impl Announcer {
    /// Takes in the buttons that were pressed since the last run, and begins to watch this one.
    pub async fn start(run: &Rc<Run>) -> Self {
        let is_work = run.state().run.start.mode != Mode::Question;
        let mut phone = Phone::of(run).filter(|_| is_work);
        if let Some(phone) = &mut phone {
            phone.take_in_earlier_presses().await;
        }
        let known = run
            .state()
            .questions
            .all()
            .iter()
            .map(|one| one.id)
            .collect();
        let watch = Watch {
            run: run.clone(),
            phone,
            questions_on_the_desktop: known,
            last_wait: None,
        };
        let (end, ended) = oneshot::channel();
        let task = task::spawn_local(watch.until(ended));
        Self { end, task }
    }

    /// Announces whatever is left, and then the run's ending.
    pub async fn finish(self, ending: &Ending) {
        let _ = self.end.send(ending.clone());
        let _ = self.task.await;
    }
}

struct Watch {
    run: Rc<Run>,
    phone: Option<Phone>,
    questions_on_the_desktop: HashSet<i64>,
    /// The latest wait that has been announced.
    last_wait: Option<Wait>,
}

impl Watch {
    async fn until(mut self, mut ended: oneshot::Receiver<Ending>) {
        let run = self.run.clone();
        let ending = loop {
            // An event that comes during the look must lead to another.
            let next_event = run.recorder.next_event();
            self.look().await;
            tokio::select! {
                biased;
                ending = &mut ended => break ending,
                Some(()) = listen(&mut self.phone) => {}
                () = next_event => {}
            }
        };
        let Ok(ending) = ending else {
            return;
        };
        hooks::notify(&run, &run.recorder.phrase(Phrase::RunEnded(&ending))).await;
        if let Some(phone) = &mut self.phone {
            phone.post_questions().await;
            phone.post_the_ending(&ending).await;
        }
    }

    async fn look(&mut self) {
        let run = &self.run;
        let questions = run.state().questions.all().to_vec();
        for question in questions {
            if self.questions_on_the_desktop.insert(question.id) {
                hooks::notify(run, &run.recorder.phrase(Phrase::Question(&question))).await;
            }
        }
        let Some(phone) = &mut self.phone else {
            return;
        };
        phone.post_questions().await;
        let wait = run.state().run.waiting().filter(is_worth_a_message);
        if let Some(long) = wait.filter(|_| wait != self.last_wait)
            && phone.post_a_wait(long).await
        {
            self.last_wait = wait;
        }
    }
}

/// A wait for an answer has had its message, which is the question.
fn is_worth_a_message(wait: &Wait) -> bool {
    wait.reason != WaitKind::Answer && between(Utc::now(), wait.until) >= LONG_WAIT
}

async fn listen(phone: &mut Option<Phone>) -> Option<()> {
    phone.as_mut()?.listen().await;
    Some(())
}
