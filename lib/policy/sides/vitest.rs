//! Splits a script into its code and the tests that Vitest runs in it:
//!
//! ```text
//! export const half = (number) => number / 2;
//!
//! if (import.meta.vitest) {
//!   import.meta.vitest.test("halves", () => { ... });
//! }
//! ```

use super::{ChangedFile, Content, Form, Sorted, layout};
use crate::text::re;

const MARKER: &str = "import.meta.vitest";

/// The first line of a block of tests.
const BLOCK_START: &str = r"^if\s*\(\s*import\.meta\.vitest\b";

#[derive(Default)]
struct Script {
    code: String,
    tests: String,
}

/// Sorts a script in which tests ran. Returns `None` if they cannot be told from its code.
pub fn sort(file: &ChangedFile) -> Option<Sorted> {
    let old_source = file.old.text_or("")?;
    let new_source = file.new.text_or("")?;
    if !old_source.contains(MARKER) && !new_source.contains(MARKER) {
        return Some(Sorted::tests(&file.path));
    }
    let old = Script::parse(old_source)?;
    let new = Script::parse(new_source)?;
    if old.tests.trim() == new.tests.trim() {
        return Some(Sorted::code(&file.path));
    }
    if old.code.trim() == new.code.trim() {
        return Some(Sorted::tests(&file.path));
    }

    let old_tests_new_code = match file.new {
        Content::Absent => Form::New,
        _ => Form::Mixed(layout::laid_out_like(new_source, &new.with_tests_of(&old))),
    };
    let new_tests_old_code = match file.old {
        Content::Absent => Form::Old,
        _ => Form::Mixed(layout::laid_out_like(old_source, &old.with_tests_of(&new))),
    };
    let sorted = Sorted::neither(&file.path).with_changed_tests(old_tests_new_code);
    Some(sorted.with_changed_code(new_tests_old_code))
}

impl Script {
    /// A block ends with the first line that is not indented and closes all its braces. Braces in
    /// strings count too, so an odd one there leaves the script unparsed.
    fn parse(source: &str) -> Option<Self> {
        let mut script = Self::default();
        let mut is_in_block = false;
        let mut opened = 0;
        let mut closed = 0;
        for line in layout::clean(source).lines() {
            is_in_block |= re!(BLOCK_START).is_match(line);
            if !is_in_block {
                script.code.extend([line, "\n"]);
                continue;
            }
            script.tests.extend([line, "\n"]);
            opened += line.matches('{').count();
            closed += line.matches('}').count();
            let may_close = line.contains('}') && layout::leading_space(line).is_empty();
            is_in_block = !(may_close && opened == closed);
        }
        (!is_in_block && !script.code.contains(MARKER)).then_some(script)
    }

    fn with_tests_of(&self, donor: &Self) -> String {
        format!("{}{}", self.code, donor.tests)
    }
}
