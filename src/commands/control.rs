//! The commands that act on a run from outside it.

use crate::view::lines::{self, Line, Tone};
use crate::view::words;
use anyhow::Result;
use ralph::engine::control::{self, Control, Runs};
use ralph::policy::effort::Effort;
use ralph::policy::event::{Event, RUN};
use ralph::policy::steering::Delivery;
use ralph::project::queue::{self, Queue};
use ralph::workspace::checkpoints;

use super::{project, project_with};
use crate::args::Flags;
use crate::view::console::{self, say, show};

pub async fn steer(
    words: &[String],
    mode: Delivery,
    task: Option<&str>,
    effort: Option<Effort>,
) -> Result<u8> {
    let project = project().await?;
    let mut control = Control::open(&project).await?;
    if let Some(id) = task.filter(|id| !control.state().jobs.contains_key(*id)) {
        queue::find(&mut Queue::of(&project).read()?, id)?;
    }
    if let Some(effort) = effort {
        control.send(RUN, Event::EffortSet { effort })?;
        say(
            "Effort",
            format!(
                "{} from the next loop on, to the end of {} run",
                effort.name(),
                if control.live { "this" } else { "the next" }
            ),
        );
    }
    if !words.is_empty() {
        say(
            "Sent",
            format!(
                "it arrives {}",
                control.steer(&words.join(" "), mode, task)?
            ),
        );
    }
    Ok(0)
}

pub async fn order(event: Event) -> Result<u8> {
    let mut runs = Runs::of(&project().await?)?;
    if runs.is_empty() && matches!(event, Event::StopAsked { .. }) {
        say("Stopped", "already: no run is under way here");
        return Ok(0);
    }
    runs.order(&event)?;
    lines::of_order(&event).iter().for_each(show);
    Ok(0)
}

pub async fn accept() -> Result<u8> {
    let accepted = Control::open(&project().await?).await?.accept()?;
    match accepted.is_empty() {
        true => say("Accepted", "nothing: no change is suspect"),
        false => show(
            &Line::new(
                Tone::Good,
                "Accepted",
                "these stand; run again to finish, after `ralph task retry ID` for a task",
            )
            .with(accepted),
        ),
    }
    Ok(0)
}

pub async fn reset_circuit() -> Result<u8> {
    Control::open(&project().await?).await?.reset_circuit()?;
    lines::of_order(&Event::CircuitReset).iter().for_each(show);
    Ok(0)
}

pub async fn reset_session() -> Result<u8> {
    let mut control = Control::open(&project().await?).await?;
    control.reset_session()?;
    say(
        "Session",
        if control.live {
            "reset asked for: the worker writes its hand-over notes in the next loop"
        } else {
            "reset: the next loop starts a new one"
        },
    );
    Ok(0)
}

pub async fn roll_back(checkpoint: Option<String>, flags: &Flags) -> Result<u8> {
    let (project, settings) = project_with(flags).await?;
    if let Some(checkpoint) = checkpoint {
        say(
            "Restored",
            control::roll_back(&project, &settings, &checkpoint).await?,
        );
        return Ok(0);
    }
    let all = checkpoints::list(&project.repo).await?;
    if all.is_empty() {
        return Err(ralph::error::problem(
            "there are no checkpoints yet",
            "a run makes one at its start, and after each loop that changes a file",
        ));
    }
    console::table(
        ["Checkpoint", "Made", "Holds the files", "Ref"],
        all.into_iter().map(|one| {
            [
                one.number.to_string(),
                words::clock(one.at),
                one.label,
                one.name,
            ]
        }),
    );
    Ok(0)
}
