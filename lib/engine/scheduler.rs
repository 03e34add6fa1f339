//! Runs the jobs of a source side by side. The queue and the task bus are its two sources.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::{Flow, Run};
use crate::policy::admission::Admission;
use crate::policy::outcome::Ending;

/// How often a source with nothing to give is asked again.
const LOOK_EVERY: Duration = Duration::from_millis(200);

pub(super) trait Source: 'static {
    type Task;

    /// The next task to start, with its id. `running` are the ids of those under way.
    fn pick(&self, running: &[String]) -> Flow<Option<(String, Self::Task)>>;

    /// An `Err` ends the run, not just the task.
    async fn perform(self: Rc<Self>, task: Self::Task) -> Flow<()>;

    /// Nothing runs and nothing can be picked. `Ok` means: look again.
    async fn idle(&self) -> Flow<()>;
}

/// Keeps up to `lanes` tasks going until something ends the run, and lets those under way come to rest.
pub(super) async fn schedule(run: &Run, source: Rc<impl Source>, lanes: usize) -> Ending {
    let (mut tasks, mut running) = (JoinSet::new(), HashMap::new());
    let mut ending: Option<Ending> = None;
    loop {
        run.poll();
        let is_paused = run.admission([None; 2], true) == Admission::Pause;
        while ending.is_none() && !is_paused && running.len() < lanes {
            match source.pick(&running.values().cloned().collect::<Vec<_>>()) {
                Ok(Some((id, task))) => {
                    drop(running.insert(tasks.spawn_local(source.clone().perform(task)).id(), id))
                }
                Ok(None) => break,
                Err(reason) => ending = Some(reason),
            }
        }
        if running.is_empty() && ending.is_none() && !is_paused {
            ending = source.idle().await.err();
        }
        if let Some(ending) = ending.as_ref().filter(|_| running.is_empty()) {
            return ending.clone();
        }
        tokio::select! {
            Some(joined) = tasks.join_next_with_id() => {
                let (id, result) = joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()));
                running.remove(&id);
                if let Err(reason) = result {
                    run.halt.borrow_mut().get_or_insert(reason.clone());
                    ending.get_or_insert(reason);
                }
            }
            () = tokio::time::sleep(LOOK_EVERY) => {}
        }
    }
}
