//! `ralph task add`.

use anyhow::Result;
use ralph::error::problem;
use ralph::policy::tasks::{self, Task, USUAL_PRIORITY};
use ralph::project::Project;
use ralph::project::queue::{self, Queue};
use ralph::text;

use super::non_blank;
use crate::args::task::{AddArgs, Agent};
use crate::view;
use crate::view::console::Format;

/// The most bytes of an argument that an error quotes.
const MAX_QUOTE: usize = 80;

/// Adds a task to the end of the queue, and prints it.
pub(super) fn run(project: &Project, args: AddArgs, format: Format) -> Result<()> {
    let mut task = task_from(args)?;
    Queue::of(project).edit(|tasks| {
        for dependency in &task.depends_on {
            queue::find(tasks, dependency)?;
        }
        task.id = queue::new_id(tasks);
        tasks.push(task.clone());
        Ok(())
    })?;
    view::tasks::added(&task, format);
    Ok(())
}

/// Makes a task that has no id yet. A flag overrules the same value given without a flag.
fn task_from(args: AddArgs) -> Result<Task> {
    let positionals = Positionals::parse(args.more)?;
    let Some(title) = non_blank(&args.title) else {
        return Err(problem(
            "a task needs a title",
            "say in a few words what to do",
        ));
    };
    let description = args.description.or(positionals.description);
    let priority = args.priority.or(positionals.priority);
    let agent = args.agent.or(positionals.agent);
    let depends_on = args.depends_on.iter().filter_map(|id| non_blank(id));
    Ok(Task {
        title,
        description: description.unwrap_or_default().trim().to_owned(),
        priority: priority.unwrap_or(USUAL_PRIORITY),
        complex: agent == Some(Agent::Orchestrator),
        verify_cmd: args.verify.as_deref().and_then(non_blank),
        depends_on: depends_on.collect(),
        max_retries: args.max_retries,
        file: args.file.as_deref().and_then(non_blank),
        worker: args.worker,
        model: args.model.as_deref().and_then(non_blank),
        effort: args.effort.map(|effort| effort.name().into()),
        max_cost: args.max_cost,
        ..Task::default()
    })
}

/// What may follow the title without a flag, in this order. Each may be left out.
#[derive(Debug, Default, PartialEq)]
struct Positionals {
    description: Option<String>,
    priority: Option<u8>,
    agent: Option<Agent>,
}

impl Positionals {
    /// Reads the words from the last to the first, since a description can be any text.
    fn parse(mut words: Vec<String>) -> Result<Self> {
        let agent = take_last(&mut words, |word| word.parse().ok());
        let priority = take_last(&mut words, priority_with_letter);
        if let Some(extra) = words.get(1) {
            let extra = text::line(extra, MAX_QUOTE);
            return Err(problem(
                format!("`{extra}` is neither a priority nor an agent"),
                "give: \"title\" [\"description\"] [P0…P9] [worker|orchestrator]",
            ));
        }
        Ok(Self {
            description: words.pop(),
            priority,
            agent,
        })
    }
}

/// Removes the last word and returns its value, if `parse` accepts it.
fn take_last<T>(words: &mut Vec<String>, parse: fn(&str) -> Option<T>) -> Option<T> {
    let value = parse(words.last()?)?;
    words.pop();
    Some(value)
}

/// Reads a priority such as `P2`. A bare number is not one, since it may be a description.
fn priority_with_letter(word: &str) -> Option<u8> {
    if word.starts_with(['P', 'p']) {
        tasks::priority(word).ok()
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn parse(words: &[&str]) -> Result<Positionals> {
        Positionals::parse(words.iter().map(|word| word.to_string()).collect())
    }

    #[rstest]
    #[case::nothing(&[], None, None, None)]
    #[case::all(&["do it", "P0", "orchestrator"], Some("do it"), Some(0), Some(Agent::Orchestrator))]
    #[case::only_a_priority(&["p2"], None, Some(2), None)]
    #[case::only_an_agent(&["Worker"], None, None, Some(Agent::Worker))]
    #[case::a_bare_number_is_a_description(&["2"], Some("2"), None, None)]
    fn each_word_after_the_title_may_be_left_out(
        #[case] words: &[&str],
        #[case] description: Option<&str>,
        #[case] priority: Option<u8>,
        #[case] agent: Option<Agent>,
    ) {
        let expected = Positionals {
            description: description.map(String::from),
            priority,
            agent,
        };
        assert_eq!(parse(words).unwrap(), expected);
    }

    #[test]
    fn a_second_description_is_refused() {
        let error = parse(&["do it", "soon"]).unwrap_err();
        let expected = "`soon` is neither a priority nor an agent";
        assert_eq!(error.to_string(), expected);
    }
}
