//! Reads the answers of read-only calls. Ralph checks each one before it believes it.

use std::ops::RangeInclusive;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::event::Subtask;
use super::tasks::GraphFault;
use crate::text::{self, count, re};

/// Matches a line up to a brace that may open a JSON object, as in `The answer is: {`.
const OBJECT_START: &str = r"(?m)^[^{\n]{0,80}\{";
/// Each try may read to the end of the message, so their number is bounded.
const MAX_OBJECT_STARTS: usize = 2000;
pub(crate) const MAX_TITLE_BYTES: usize = 200;

/// What is wrong with an answer, in words for the model that gave it.
pub type Complaint = String;

/// Returns the last JSON object in a message that is a `T`.
pub fn parse<T: DeserializeOwned>(message: &str) -> Result<T, Complaint> {
    let mut answer = None;
    let mut complaint = "it holds no JSON object".to_owned();
    let mut read_up_to = 0;
    for found in re!(OBJECT_START).find_iter(message).take(MAX_OBJECT_STARTS) {
        let brace = found.end() - 1;
        let is_inside_an_earlier_object = brace < read_up_to;
        if is_inside_an_earlier_object {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&message[brace..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) => {
                read_up_to = brace + values.byte_offset();
                match serde_json::from_value(object) {
                    Ok(parsed) => answer = Some(parsed),
                    Err(error) => {
                        complaint = format!("its JSON is not in the form asked for: {error}");
                    }
                }
            }
            Some(Err(error)) => complaint = format!("its JSON is not valid: {error}"),
            None => {}
        }
    }
    answer.ok_or(complaint)
}

/// Returns an answer that is free text, without the blanks around it.
pub(crate) fn prose(answer: &str) -> Result<&str, Complaint> {
    match answer.trim() {
        "" => Err("it is empty".into()),
        text => Ok(text),
    }
}

/// Reads a list of subtasks, and numbers them from 1. If there are `agents`, each subtask must go
/// to one of them.
pub(crate) fn subtasks(
    answer: &str,
    sizes: RangeInclusive<usize>,
    agents: &[&str],
) -> Result<Vec<Subtask>, Complaint> {
    #[derive(Deserialize)]
    struct Split {
        subtasks: Vec<Subtask>,
    }

    let Split { mut subtasks } = parse(answer)?;
    if !sizes.contains(&subtasks.len()) {
        let size = count(subtasks.len(), "subtask");
        let (fewest, most) = sizes.into_inner();
        return Err(format!("it has {size}, and must have {fewest} to {most}"));
    }
    for (number, subtask) in (1..).zip(&mut subtasks) {
        tidy(subtask, number);
        check(subtask, agents)?;
    }
    let nodes = subtasks.iter();
    let graph = nodes.map(|subtask| (subtask.id.as_str(), &subtask.depends_on[..]));
    if let Some(fault) = GraphFault::find(graph) {
        return Err(fault.to_string());
    }
    rename(&mut subtasks, |number| number.to_string());
    Ok(subtasks)
}

fn tidy(subtask: &mut Subtask, number: usize) {
    if subtask.id.is_empty() {
        subtask.id = number.to_string();
    }
    subtask.title = text::line(&subtask.title, MAX_TITLE_BYTES);
    subtask.verify.take_if(|check| check.trim().is_empty());
}

fn check(subtask: &Subtask, agents: &[&str]) -> Result<(), Complaint> {
    let id = &subtask.id;
    if subtask.title.is_empty() {
        return Err(format!("subtask `{id}` has no title"));
    }
    let agent = subtask.agent.as_deref().unwrap_or_default();
    if !agents.is_empty() && !agents.contains(&agent) {
        let agents = agents.join(", ");
        return Err(format!(
            "the `agent` of subtask `{id}` must be one of {agents}"
        ));
    }
    Ok(())
}

/// Gives each subtask the id that `name` makes of its place in the list, counted from 1. A
/// dependency on a subtask that is not in the list is dropped.
pub(crate) fn rename(subtasks: &mut [Subtask], name: impl Fn(usize) -> String) {
    let old_ids: Vec<String> = subtasks.iter().map(|subtask| subtask.id.clone()).collect();
    let new_id = |old: &String| {
        let place = old_ids.iter().position(|id| id == old)?;
        Some(name(place + 1))
    };
    for (number, subtask) in (1..).zip(subtasks) {
        subtask.id = name(number);
        subtask.depends_on = subtask.depends_on.iter().filter_map(new_id).collect();
    }
}
