//! The commands that act on a run from outside it.

use anyhow::Result;
use ralph::engine::control::{self, Arrival, Control, Runs};
use ralph::engine::rollback;
use ralph::error::problem;
use ralph::policy::event::{Event, RUN, Record};
use ralph::policy::questions::OpenQuestion;
use ralph::policy::state::State;
use ralph::policy::steering::Delivery;
use ralph::project::Project;
use ralph::project::queue::{self, Queue};

use super::{project, project_and_settings};
use crate::args::{Flags, SteerArgs};
use crate::view::files::Views;
use crate::view::status::RunLock;
use crate::view::wording::English;
use crate::{exit, view};

/// `ralph steer`: changes the thinking level, sends a message, or both.
pub async fn steer(args: SteerArgs) -> Result<u8> {
    let project = project().await?;
    let mut control = control_of(&project).await?;
    let task = args.task.as_deref();
    if let Some(id) = task
        && !control.state().jobs.contains_key(id)
    {
        // A task that has not started must at least be in the queue.
        queue::find(&mut Queue::of(&project).read()?, id)?;
    }
    if let Some(effort) = args.effort {
        control.send(RUN, Event::EffortSet { effort })?;
        view::control::effort_set(effort, lock_of(&control));
    }
    if !args.text.is_empty() {
        let arrival = control.steer(&args.text.join(" "), args.mode, task)?;
        view::control::message_sent(arrival);
    }
    Ok(exit::SUCCESS)
}

/// `ralph answer`: answers the open question, or the one that `to` names. With no text, lists them.
pub async fn answer(text: &str, to: Option<&str>) -> Result<u8> {
    let mut control = open_control().await?;
    if text.is_empty() {
        view::questions::list(control.state());
        return Ok(exit::SUCCESS);
    }
    let question = question_named(control.state(), to)?;
    let answer = question.query.meant_by(text);
    control.answer(&question, answer, &English)?;
    view::questions::answered(&question, answer, lock_of(&control));
    Ok(exit::SUCCESS)
}

/// Finds a question by the id of its task, or by its number in the list.
fn question_named(state: &State, name: Option<&str>) -> Result<OpenQuestion> {
    let open: Vec<&OpenQuestion> = state.questions_of_the_run().collect();
    let found = match (name, &open[..]) {
        (_, []) => {
            let hint = "`ralph steer \"…\"` sends the worker any other message";
            return Err(problem("no question is open here", hint));
        }
        (None, [only]) => Ok(only),
        (None, _) => Err(format!("{} questions are open", open.len())),
        (Some(name), _) => {
            let of_the_task = open.iter().find(|question| question.job == name);
            let by_number = open.iter().find(|one| one.number.to_string() == name);
            let cause = format!("there is no open question `{}`", view::words::excerpt(name));
            of_the_task.or(by_number).ok_or(cause)
        }
    };
    let hint = "`ralph answer` lists them, and `--to` takes a number or a task's id";
    found
        .map(|question| (*question).clone())
        .map_err(|cause| problem(cause, hint))
}

/// Sends a message without printing anything, and returns when it will reach the worker.
pub(super) async fn send_message(
    project: &Project,
    text: &str,
    delivery: Delivery,
    task: Option<&str>,
) -> Result<Arrival> {
    control_of(project).await?.steer(text, delivery, task)
}

/// `ralph pause`, `resume` and `stop`: gives an order to each run that is under way.
pub async fn order(order: Event) -> Result<u8> {
    let project = project().await?;
    let mut runs = Runs::that_can_take(&order, &project)?;
    if runs.is_empty() && matches!(order, Event::StopAsked { .. }) {
        control::end_what_a_dead_run_has_left(&project)?;
        view::control::already_stopped();
        return Ok(exit::SUCCESS);
    }
    runs.give(&order)?;
    view::control::order_given(&order);
    Ok(exit::SUCCESS)
}

/// Gives an order to each run that is under way, without printing anything.
pub(super) fn send_order(project: &Project, order: &Event) -> Result<()> {
    Runs::that_can_take(order, project)?.give(order)
}

/// `ralph accept`: lets the suspect changes stand.
pub async fn accept() -> Result<u8> {
    let accepted = open_control().await?.accept()?;
    view::control::accepted(&accepted);
    Ok(exit::SUCCESS)
}

/// `ralph --reset-circuit`: closes the breaker.
pub async fn reset_circuit() -> Result<u8> {
    open_control().await?.reset_circuit()?;
    view::control::order_given(&Event::CircuitReset);
    Ok(exit::SUCCESS)
}

/// `ralph --reset-session`: ends the worker's session.
pub async fn reset_session() -> Result<u8> {
    let mut control = open_control().await?;
    control.reset_session()?;
    view::control::session_reset(lock_of(&control));
    Ok(exit::SUCCESS)
}

/// `ralph --rollback CHECKPOINT`: restores the files of a checkpoint.
pub async fn roll_back(checkpoint: &str, flags: &Flags) -> Result<u8> {
    let (project, settings) = project_and_settings(flags).await?;
    let rolled_back = rollback::roll_back(&project, &settings, checkpoint, &English).await?;
    view::control::restored(checkpoint, &rolled_back);
    Ok(exit::SUCCESS)
}

/// `ralph --rollback` with no checkpoint: lists them.
pub async fn list_checkpoints(flags: &Flags) -> Result<u8> {
    let (project, _) = project_and_settings(flags).await?;
    let checkpoints = rollback::list(&project).await?;
    if checkpoints.is_empty() {
        return Err(problem(
            "there are no checkpoints yet",
            "a run makes one at its start, and after each loop that changes a file",
        ));
    }
    view::control::checkpoints(&checkpoints);
    Ok(exit::SUCCESS)
}

async fn open_control() -> Result<Control> {
    control_of(&project().await?).await
}

async fn control_of(project: &Project) -> Result<Control> {
    let views = Views::of(project);
    let update = move |record: &Record, state: &State| views.update_unattended(record, state);
    Control::open(project, Box::new(update)).await
}

fn lock_of(control: &Control) -> RunLock {
    if control.is_live {
        RunLock::Held
    } else {
        RunLock::Free
    }
}
