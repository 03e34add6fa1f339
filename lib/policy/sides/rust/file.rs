//! Both versions of one changed Rust file, and what differs between them.

use super::super::{ChangedFile, Content, Form, Sorted, layout};
use super::TESTS_ONLY;
use super::doctests::doctests_in;
use super::graft::{agree_on_sides, graft};
use super::outline::Body;
use super::parse::parse;
use crate::text::re;

/// The tokens of an item that other modules can use: one that is public, an `impl`, or `main`.
const OFFERED_ITEM: &str = r"(?:^|\] )(?:pub|impl|fn main|macro_rules)\b";

pub struct RustFile<'a> {
    pub change: &'a ChangedFile,
    /// The outline of a version that is absent is empty.
    pub old: Body,
    pub new: Body,
    /// The old version with the tests that moved here from deleted files, if any did.
    pub with_moved_tests: Option<Body>,
    /// It was deleted, and its tests count as those of other files.
    pub have_tests_moved_away: bool,
}

impl<'a> RustFile<'a> {
    pub fn parse(change: &'a ChangedFile) -> Option<Self> {
        let mut old = parse(layout::split_mark(change.old.text_or("")?).1)?;
        let mut new = parse(layout::split_mark(change.new.text_or("")?).1)?;
        agree_on_sides(&mut old, &mut new);
        Some(Self {
            change,
            old,
            new,
            with_moved_tests: None,
            have_tests_moved_away: false,
        })
    }

    pub fn is_added(&self) -> bool {
        self.change.old == Content::Absent
    }

    pub fn is_deleted(&self) -> bool {
        self.change.new == Content::Absent
    }

    pub fn line_end(&self) -> &'static str {
        layout::line_end(self.change.new.text_or("").unwrap_or_default())
    }

    pub fn old_tests(&self) -> &Body {
        self.with_moved_tests.as_ref().unwrap_or(&self.old)
    }

    /// Whether the file's own text shows that it holds nothing but tests and their helpers.
    pub fn is_all_tests(&self) -> bool {
        if self.is_added() {
            return self.new.find(TESTS_ONLY).is_some();
        }
        // This is how a file looks whose `#[cfg(test)] mod` line is in a file that did not change.
        let only_tests_its_parent = |body: &Body| {
            let mut items = body.items.iter();
            body.items.iter().any(|item| item.is_test_case)
                && body
                    .items
                    .iter()
                    .any(|item| item.key.starts_with("use super"))
                && !items.any(|item| re!(OFFERED_ITEM).is_match(&item.tokens))
        };
        self.old.find(TESTS_ONLY).is_some() || only_tests_its_parent(&self.old)
    }

    pub fn sort(&self) -> Sorted {
        let path = &self.change.path;
        let changes_tests =
            !self.have_tests_moved_away && tests_of(self.old_tests()) != tests_of(&self.new);
        if !changes_tests {
            return Sorted::code(path);
        }
        let is_in_both = !self.is_added() && !self.is_deleted();
        if is_in_both && self.with_moved_tests.is_none() && code_of(&self.old) == code_of(&self.new)
        {
            return Sorted::tests(path);
        }

        let old_tests_new_code = mix(&self.change.new, &self.new, self.old_tests());
        let new_tests_old_code = mix(&self.change.old, &self.old, &self.new);
        Sorted::neither(path)
            .with_changed_tests(old_tests_new_code.map_or(Form::New, Form::Mixed))
            .with_changed_code(new_tests_old_code.map_or(Form::Old, Form::Mixed))
    }
}

/// Returns the text of the host with the donor's tests, or `None` if the host stays as it is.
fn mix(content: &Content, host: &Body, donor: &Body) -> Option<String> {
    let Content::Text(source) = content else {
        return None;
    };
    let (mark, _) = layout::split_mark(source);
    let text = format!(
        "{mark}{}",
        graft(host, donor, layout::line_end(source)).text()
    );
    (text != *source).then_some(text)
}

/// Returns the test side in a form that ignores formatting, comments and order.
fn tests_of(body: &Body) -> Vec<(String, String)> {
    let mut tests = Vec::new();
    for (path, item) in body.items_by_path() {
        if item.is_test {
            tests.push((path, item.all_tokens()));
        } else {
            let doctests = doctests_in(&item.text).into_iter();
            tests.extend(doctests.map(|lines| (path.clone(), lines.join("\n"))));
        }
    }
    tests.sort();
    tests
}

/// Returns the text of each item of code, without its doctests.
fn code_of(body: &Body) -> Vec<(String, String)> {
    let code = graft(body, &Body::default(), "\n");
    let items = code.items_by_path().into_iter();
    items
        .map(|(path, item)| (path, layout::clean(&item.text)))
        .collect()
}
