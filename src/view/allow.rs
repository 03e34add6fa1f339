//! What `ralph allow` prints.

use ralph::engine::allowing::{self, Denials, Lack};
use ralph::project::settings::Settings;

use crate::view::console::{self, say, show};
use crate::view::lines::Line;
use crate::view::words;

pub const WHICH: &str = "Which rules shall be added? Give numbers such as `1 3`, or nothing:";

pub fn list(denials: &Denials, settings: &Settings) {
    if denials.lacks.is_empty() && denials.others.is_empty() {
        return say("Denied", "nothing in the latest run");
    }
    for denial in &denials.others {
        show(&Line::caution("Denied", words::denied_call(denial)));
    }
    let cells = |(number, lack): (usize, &Lack)| {
        let remark = if allowing::is_in_force(&lack.rule, settings) {
            " (allowed by now)"
        } else if allowing::lifts_a_guard(&lack.rule, settings) {
            " (can destroy or publish work)"
        } else {
            ""
        };
        [
            number.to_string(),
            format!("{}{remark}", lack.rule),
            lack.times.to_string(),
            words::excerpt(&lack.example),
        ]
    };
    if !denials.lacks.is_empty() {
        console::table(
            ["#", "Rule", "Denials", "Such as"],
            (1..).zip(&denials.lacks).map(cells),
        );
    }
}

pub fn how_to_choose() {
    say(
        "Next",
        "`ralph allow 1 2` adds rules by number, and `--all` each that lifts no guard rail",
    );
}

pub fn nothing_added() {
    say("Allowed", "nothing new");
}

pub fn added(rules: &[String], file: &str) {
    show(&Line::good("Allowed", format!("in {file}, from the next start on")).with(rules));
}
