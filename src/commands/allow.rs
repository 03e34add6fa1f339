//! `ralph allow`.

use std::io::{IsTerminal, stdin};

use anyhow::Result;
use ralph::engine::allowing::{self, Lack};
use ralph::error::problem;
use ralph::project::settings::{Raw, value};

use super::{ask, project_and_settings};
use crate::args::Flags;
use crate::{exit, view};

/// Adds the rules that are `chosen`, by their numbers or in full. With none, it lists the denials.
pub async fn run(mut chosen: Vec<String>, all: bool) -> Result<u8> {
    let (project, settings) = project_and_settings(&Flags::default()).await?;
    let denials = allowing::denials(&project)?;
    if chosen.is_empty() && !all {
        view::allow::list(&denials, &settings);
        let is_missing = |lack: &Lack| !allowing::is_in_force(&lack.rule, &settings);
        if !denials.lacks.iter().any(is_missing) {
            return Ok(exit::SUCCESS);
        }
        if !stdin().is_terminal() {
            view::allow::how_to_choose();
            return Ok(exit::SUCCESS);
        }
        let answer = ask(view::allow::WHICH)?.replace(',', " ");
        chosen = answer.split_whitespace().map(str::to_owned).collect();
    }

    let mut rules = Vec::new();
    for word in &chosen {
        rules.extend(rules_named(word, &denials.lacks)?);
    }
    if all {
        let lacking = denials.lacks.iter().map(|lack| lack.rule.clone());
        rules.extend(lacking.filter(|rule| !allowing::lifts_a_guard(rule, &settings)));
    }
    rules.sort();
    rules.dedup();
    rules.retain(|rule| !allowing::is_in_force(rule, &settings));
    if rules.is_empty() {
        view::allow::nothing_added();
    } else {
        let file = allowing::add(&project, &rules)?;
        view::allow::added(&rules, &project.layout.relative(&file));
    }
    Ok(exit::SUCCESS)
}

fn rules_named(word: &str, lacks: &[Lack]) -> Result<Vec<String>> {
    let is_a_list = |letter: char| letter.is_ascii_digit() || letter == ',';
    if let Some((first, rest)) = word.split_once(',').filter(|_| word.chars().all(is_a_list)) {
        return Ok([rules_named(first, lacks)?, rules_named(rest, lacks)?].concat());
    }
    let place = word
        .parse::<usize>()
        .ok()
        .and_then(|number| number.checked_sub(1));
    if let Some(lack) = place.and_then(|place| lacks.get(place)) {
        return Ok(vec![lack.rule.clone()]);
    }
    value::tools(&Raw::Text(word.to_owned())).map_err(|_| {
        problem(
            format!(
                "`{}` is neither a rule nor a number of the list",
                view::words::excerpt(word)
            ),
            "`ralph allow` shows the list; a rule is such as 'Bash(curl *)'",
        )
    })
}
