//! Reads the planner's answer, and finds fault with one that cannot be used.

use std::collections::HashSet;

use serde::{Deserialize, Deserializer};

use super::vetting::Caveat;
use super::{Brief, Purpose, marks};
use crate::authoring::scaffold::{Item, MAX_COMMAND_BYTES, Priority};
use crate::policy::answers::{self, Complaint};
use crate::policy::plan::{Order, Plan};
use crate::policy::tasks::GraphFault;
use crate::text::{self, count, re};

pub(super) const MAX_QUESTIONS: usize = 5;
/// The most bytes of a question or an assumption.
const MAX_LINE_BYTES: usize = 800;
const MAX_TEXT_BYTES: usize = 20_000;
/// Matches the boxes and marks that a model may put before an item's text: `- [ ] [P] `.
const LEADING_MARKS: &str = r"^(?:(?:[-*] )?\[[ xXpP]?\] *)+";

/// What the planner answers: a plan, or the questions that it wants answered first.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::authoring) struct Proposal {
    /// If there are any, there is no plan yet.
    pub questions: Vec<Question>,
    pub findings: String,
    pub goal: String,
    pub assumptions: Vec<String>,
    /// The commands for the setting `verify`.
    #[serde(rename = "verify", deserialize_with = "none_one_or_many")]
    pub checks: Vec<String>,
    /// The rules to add to the setting `allowed_tools`.
    #[serde(deserialize_with = "none_one_or_many")]
    pub tools: Vec<String>,
    #[serde(alias = "subtasks")]
    pub items: Vec<ProposedItem>,
    #[serde(skip)]
    pub caveats: Vec<Caveat>,
}

/// Something that the planner wants to know.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Question {
    #[serde(rename = "question")]
    pub text: String,
    /// What it assumes if the owner does not say.
    pub assumption: String,
}

/// One item, or one task. The other names of its fields are those of release 0.1's subtasks.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::authoring) struct ProposedItem {
    pub id: String,
    #[serde(alias = "title")]
    pub text: String,
    #[serde(alias = "description")]
    pub details: String,
    pub done_when: String,
    #[serde(rename = "verify")]
    pub check: Option<String>,
    /// It is `None` if the planner did not say. Such an item is never taken to be independent.
    pub depends_on: Option<Vec<String>>,
    pub priority: Priority,
    /// The numbers, from 1, of the request's list entries that it takes care of.
    pub covers: Vec<usize>,
}

impl Proposal {
    /// Returns the items as a plan has them.
    pub fn plan_items(&self) -> Vec<Item> {
        let marked = self.items.iter().zip(marks::parallel(&self.items));
        let items = marked.map(|(item, is_parallel)| Item {
            text: item.text.clone(),
            details: item.details.clone(),
            done_when: item.done_when.clone(),
            check: item.check.clone(),
            priority: item.priority,
            done: false,
            is_parallel,
        });
        items.collect()
    }
}

impl ProposedItem {
    pub fn dependencies(&self) -> &[String] {
        self.depends_on.as_deref().unwrap_or_default()
    }
}

fn none_one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`verify` and `tools` must be lists of strings")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }

    Ok(match Option::deserialize(input)? {
        None => Vec::new(),
        Some(Texts::One(text)) => vec![text],
        Some(Texts::Many(texts)) => texts,
    })
}

/// Reads the model's final message. The error tells the model what to mend.
pub(super) fn read(message: &str, brief: &Brief) -> Result<Proposal, Complaint> {
    let mut proposal: Proposal = answers::parse(message)?;
    tidy(&mut proposal);
    if brief.may_ask && !proposal.questions.is_empty() {
        return Ok(Proposal {
            questions: proposal.questions,
            findings: proposal.findings,
            ..Proposal::default()
        });
    }
    if proposal.items.is_empty() && !proposal.questions.is_empty() {
        return Err("nobody can answer its questions now: assume, and give the plan".into());
    }
    proposal.questions.clear();

    check_is_complete(&proposal, brief)?;
    check_commands(&proposal)?;
    let items = proposal.items.iter();
    let graph = items.map(|item| (item.id.as_str(), item.dependencies()));
    if let Some(fault) = GraphFault::find(graph) {
        return Err(fault.to_string());
    }
    if brief.purpose != Purpose::Queue {
        proposal.items.sort_by_key(|item| item.priority);
        check_order(&proposal.items)?;
        check_texts(&proposal)?;
    }
    Ok(proposal)
}

/// Makes each text safe to show, and drops those that are empty.
fn tidy(proposal: &mut Proposal) {
    let paragraphs = |text: &str| text::plain(&text::head(text.trim(), MAX_TEXT_BYTES));
    proposal.goal = paragraphs(&proposal.goal);
    proposal.findings = paragraphs(&proposal.findings);
    for question in &mut proposal.questions {
        question.text = text::line(&question.text, MAX_LINE_BYTES);
        question.assumption = text::line(&question.assumption, MAX_LINE_BYTES);
    }
    proposal.questions.retain(|asked| !asked.text.is_empty());
    proposal.questions.truncate(MAX_QUESTIONS);
    for assumption in &mut proposal.assumptions {
        *assumption = text::line(assumption, MAX_LINE_BYTES);
    }
    proposal.assumptions.retain(|text| !text.is_empty());
    for list in [&mut proposal.checks, &mut proposal.tools] {
        *list = list.iter().filter_map(|text| trimmed(text)).collect();
    }

    for (item, number) in proposal.items.iter_mut().zip(1..) {
        if item.id.is_empty() {
            item.id = format!("{number}");
        }
        let line = text::line(&item.text, MAX_TEXT_BYTES);
        item.text = re!(LEADING_MARKS).replace(&line, "").into_owned();
        item.details = paragraphs(&item.details);
        item.done_when = text::line(&item.done_when, MAX_TEXT_BYTES);
        item.check = item.check.as_deref().and_then(trimmed);
    }
}

fn trimmed(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn check_is_complete(proposal: &Proposal, brief: &Brief) -> Result<(), Complaint> {
    let items = &proposal.items;
    let most = brief.purpose.most_items();
    if !(1..=most).contains(&items.len()) {
        let size = count(items.len(), "item");
        return Err(format!("it has {size}, and must have 1 to {most}"));
    }
    if items.iter().all(|item| item.priority == Priority::Optional) {
        return Err("it must have at least one item that is not optional".into());
    }
    if brief.needs_goal && proposal.goal.is_empty() {
        return Err("it must have a `goal`".into());
    }
    let needs_proof = brief.purpose != Purpose::Queue;
    for (item, number) in items.iter().zip(1..) {
        if item.text.is_empty() || (needs_proof && item.done_when.is_empty()) {
            return Err(format!("item {number} lacks its `text` or its `done_when`"));
        }
    }
    Ok(())
}

/// Refuses a command that could not be shown, or written in a plan, exactly as it would run.
fn check_commands(proposal: &Proposal) -> Result<(), Complaint> {
    let of_items = proposal.items.iter().flat_map(|item| &item.check);
    for command in proposal.checks.iter().chain(of_items) {
        if !Item::can_hold(command) {
            let start = text::excerpt(command);
            return Err(format!(
                "the command \"{start}\" must be one plain line of at most {MAX_COMMAND_BYTES} \
                 bytes, without a backtick"
            ));
        }
    }
    Ok(())
}

/// A plan is worked from the top, so an item must stand below all that it depends on.
fn check_order(items: &[ProposedItem]) -> Result<(), Complaint> {
    let mut above = HashSet::new();
    for item in items {
        if let Some(later) = item.dependencies().iter().find(|id| !above.contains(id)) {
            let (id, later) = (text::excerpt(&item.id), text::excerpt(later));
            return Err(format!(
                "`{id}` depends on `{later}`, which comes later or has a lower priority"
            ));
        }
        above.insert(&item.id);
    }
    Ok(())
}

/// Refuses a text that a plan's reader would take for more than text, such as `Taxes (after 1)`.
fn check_texts(proposal: &Proposal) -> Result<(), Complaint> {
    let unmarked = |item: Item| Item {
        is_parallel: false,
        ..item
    };
    let items = proposal.plan_items().into_iter().map(unmarked);
    let lines: Vec<String> = items.map(|item| item.markdown()).collect();
    let plan = Plan::parse(&lines.join("\n"), &[]);
    let misread = plan
        .items
        .iter()
        .zip(&proposal.items)
        .find(|(read, meant)| {
            let is_set_aside = read.optional && meant.priority != Priority::Optional;
            read.order != Order::InTurn || !read.needs.is_empty() || is_set_aside
        });
    if let Some((item, _)) = misread {
        let text = text::excerpt(&item.text);
        return Err(format!(
            "the text \"{text}\" must hold no mark, and name no dependency"
        ));
    }
    if plan.fault.is_some() || plan.items.len() != lines.len() || plan.open().next().is_none() {
        return Err("each item's `text` must be plain words that say what to do".into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;

    /// Returns a complete item, with these fields changed.
    fn item(changes: Value) -> Value {
        let mut item = json!({ "text": "Cart", "done_when": "it adds up" });
        for (key, value) in changes.as_object().unwrap() {
            item[key] = value.clone();
        }
        item
    }

    fn read_items(items: &[Value]) -> Result<Proposal, Complaint> {
        let items: Vec<Value> = items.iter().cloned().map(item).collect();
        read(&json!({ "items": items }).to_string(), &Brief::default())
    }

    #[rstest]
    #[case::no_item(&[], "it has 0 items")]
    #[case::nothing_required(&[json!({ "priority": "optional" })], "not optional")]
    #[case::no_proof(&[json!({ "done_when": " " })], "item 1 lacks")]
    #[case::two_lines(&[json!({ "verify": "true\ntouch a" })], "one plain line")]
    #[case::an_escape(&[json!({ "verify": "touch a\u{1b}[2K" })], "one plain line")]
    #[case::a_backtick(&[json!({ "verify": "true` `touch a" })], "without a backtick")]
    #[case::too_long(&[json!({ "verify": "a".repeat(801) })], "at most 800")]
    #[case::a_mark_at_the_end(&[json!({ "text": "Cart [P]" })], "no mark")]
    #[case::an_optional_mark(&[json!({}), json!({ "text": "A suffix (optional)" })], "no mark")]
    #[case::a_dependency_in_the_text(&[json!({}), json!({ "text": "Taxes (after 1)" })], "no mark")]
    #[case::an_unknown_dependency(&[json!({ "depends_on": ["z"] })], "no such task")]
    #[case::a_later_dependency(&[json!({ "depends_on": ["2"] }), json!({})], "comes later")]
    fn an_unusable_plan_is_refused(#[case] items: &[Value], #[case] why: &str) {
        let complaint = read_items(items).unwrap_err();
        assert!(complaint.contains(why), "{complaint}");
    }

    #[test]
    fn a_new_project_needs_a_goal() {
        let brief = Brief {
            needs_goal: true,
            ..Brief::default()
        };
        let message = json!({ "items": [item(json!({}))] }).to_string();
        assert!(read(&message, &brief).unwrap_err().contains("`goal`"));
    }

    #[test]
    fn a_model_cannot_write_a_mark_itself() {
        let proposal = read_items(&[json!({ "text": "- [x] [P] Cart" })]).unwrap();
        assert_eq!(proposal.items[0].text, "Cart");
    }

    #[rstest]
    #[case::with_an_owner_to_ask(true, Some(MAX_QUESTIONS))]
    #[case::with_nobody_there(false, None)]
    fn at_most_five_questions_are_asked(#[case] may_ask: bool, #[case] asked: Option<usize>) {
        let brief = Brief {
            may_ask,
            ..Brief::default()
        };
        let message = json!({ "questions": vec![json!({ "question": "Why?" }); 6] }).to_string();
        let proposal = read(&message, &brief).ok();
        assert_eq!(proposal.map(|proposal| proposal.questions.len()), asked);
    }
}
