//! The questions that several views ask of the [`State`].

use ralph::policy::job::{JobState, OpenCall};
use ralph::policy::outcome::Ending;
use ralph::policy::run::Row;
use ralph::policy::state::State;

/// Returns whether the project has ever had a run.
pub fn has_started(state: &State) -> bool {
    state.run.id > 0
}

/// Returns whether the latest run works on tasks, as opposed to one plan or goal.
pub fn has_tasks(state: &State) -> bool {
    state.run.start.mode.has_tasks()
}

/// Returns how the latest run ended, if it has.
pub fn ending(state: &State) -> Option<&Ending> {
    state.run.end.as_ref().map(|end| &end.ending)
}

/// Returns the id of the job in focus, which is the one shown where there is room for only one.
pub fn focused_id(state: &State) -> &str {
    let (id, _) = state.focus();
    id
}

/// Returns the job in focus, unless it is over.
pub fn focused_job(state: &State) -> Option<&JobState> {
    let (_, job) = state.focus();
    job
}

/// Returns the part that the job in focus has had in the latest run.
pub fn focused_row(state: &State) -> Option<&Row> {
    state.run.row(focused_id(state))
}

/// Returns the call that the job in focus is making.
pub fn focused_call(state: &State) -> Option<&OpenCall> {
    focused_job(state)?.call.as_ref()
}

/// Describes each suspect change that stands.
pub fn suspects(state: &State) -> Vec<String> {
    let standing = state.suspects.all();
    standing.map(|suspect| suspect.text.clone()).collect()
}
