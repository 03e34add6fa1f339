//! Reading large inputs.

use crate::kit::World;
use crate::kit::documents::pdf;
use crate::measure::{command_time, measured, milliseconds, report};

const LINES_ON_A_PAGE: usize = 45;

/// Measures a dry run, which reads the plan as a run does. The smallest plan shows what the rest of
/// the command takes.
pub fn large_plans() {
    for items in [10, 10_000, 100_000] {
        let mut plan = String::new();
        for number in 0..items {
            let mark = if number % 2 == 0 { 'x' } else { ' ' };
            plan += &format!("- [{mark}] Item number {number}, with `code` and a few more words\n");
        }
        let world = measured(World::project());
        world.write("@fix_plan.md", plan);

        let time = command_time(&world, 11, "ralph --dry-run");

        report(
            &format!("A dry run with a plan of {items} items"),
            milliseconds(time),
        );
    }
}

/// Measures the import of a PDF whose pages are full of requirements.
pub fn large_pdfs() {
    let requirement = "The system shall do one more thing, which this line describes at length.";
    let page: Vec<String> = (1..=LINES_ON_A_PAGE)
        .map(|number| format!("{number}. {requirement}"))
        .collect();

    for pages in [300, 3000] {
        let world = measured(World::empty());
        world.write("a.pdf", pdf(&vec![page.clone(); pages], ""));

        let time = command_time(&world, 1, "ralph-import a.pdf --no-model");

        report(
            &format!("Importing a PDF of {pages} pages"),
            milliseconds(time),
        );
    }
}
