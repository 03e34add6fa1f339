//! Reads JUnit XML. It has no standard, so each runner's way to name a test is undone here.
//!
//! It is read as a stream: a tree of it would take many times its size, and a strict parser refuses
//! the colour codes that runners leave in their messages.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::tally::{Tally, extend_failure, verdict_of_failure};
use crate::policy::results::{SEPARATOR, TestVerdict};
use crate::text::re;

/// Deeper nesting than this is no report of tests.
const MAX_DEPTH: usize = 100;
const SCRIPT_FILE: &str = r"^\S+\.[cm]?[jt]sx?$";

/// One `<testcase>`.
struct Case {
    class: String,
    title: String,
    file: String,
    verdict: TestVerdict,
    failure: String,
}

/// Adds a report's tests to `tally`. If it is no whole report, returns `None` and adds nothing.
pub(super) fn read(xml: &str, tally: &mut Tally) -> Option<()> {
    visit_cases(xml, |_, _| {})?;
    tally.runner_ran();
    visit_cases(xml, |case, suites| case.add_to(suites, tally))
}

/// Calls `visit` with each case, and the names of the suites around it.
fn visit_cases(xml: &str, mut visit: impl FnMut(Case, &[String])) -> Option<()> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0;
    let mut suites = Vec::new();
    let mut case: Option<Case> = None;
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => {
                depth += 1;
                match (tag.local_name().as_ref(), &mut case) {
                    _ if depth > MAX_DEPTH => return None,
                    (b"testsuites", _) => {}
                    (b"testsuite", _) => suites.push(attribute(&tag, "name")),
                    _ if depth == 1 => return None,
                    (b"testcase", _) => case = Some(Case::new(&tag)),
                    (b"skipped", Some(case)) => case.verdict = TestVerdict::Skipped,
                    (b"failure" | b"error", Some(case)) => {
                        let inside = reader.read_to_end(tag.name()).ok()?;
                        depth -= 1;
                        case.fail(&tag, xml.get(inside.start as usize..inside.end as usize)?);
                    }
                    _ => {}
                }
            }
            Event::End(tag) => {
                depth -= 1;
                match tag.local_name().as_ref() {
                    _ if depth == 0 => return Some(()),
                    b"testsuite" => drop(suites.pop()),
                    b"testcase" => visit(case.take()?, &suites),
                    _ => {}
                }
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    match tag.try_get_attribute(name) {
        Ok(Some(found)) => unescaped(&String::from_utf8_lossy(&found.value)),
        _ => String::new(),
    }
}

fn unescaped(raw: &str) -> String {
    let raw = raw.trim();
    if let Some(data) = raw.strip_prefix("<![CDATA[") {
        return data.trim_end_matches("]]>").to_owned();
    }
    unescape(raw).map_or_else(|_| raw.to_owned(), |text| text.into_owned())
}

impl Case {
    fn new(tag: &BytesStart) -> Self {
        Self {
            class: attribute(tag, "classname"),
            title: attribute(tag, "name"),
            file: attribute(tag, "file"),
            verdict: TestVerdict::Passed,
            failure: String::new(),
        }
    }

    fn fail(&mut self, tag: &BytesStart, inside: &str) {
        // Node writes a failure after the mark of a test that is still to do.
        if self.verdict != TestVerdict::Passed {
            return;
        }
        let message = attribute(tag, "message");
        let details = unescaped(inside);
        let with_type = format!("{}: {message}", attribute(tag, "type"));
        let lacks_a_name = |error: &&String| verdict_of_failure(error) == TestVerdict::LacksAName;
        self.verdict = if [&message, &with_type, &details].iter().any(lacks_a_name) {
            TestVerdict::LacksAName
        } else {
            TestVerdict::Failed
        };
        if !details.contains(&message) {
            extend_failure(&mut self.failure, &message);
        }
        self.failure += &details;
    }

    fn add_to(self, suites: &[String], tally: &mut Tally) {
        let is_of_pytest = suites.first().is_some_and(|suite| suite == "pytest");
        // Runners make up a case for a file that they cannot load, or that holds no test.
        let whole_file = if is_of_pytest && self.class.is_empty() {
            Some(pytest_parts(&self.title))
        } else if re!(SCRIPT_FILE).is_match(&self.title) && self.stands_for_its_file() {
            Some(self.title.clone())
        } else {
            None
        };
        match whole_file {
            Some(file) if self.verdict.has_failed() => tally.add_unbuilt(&file, &self.failure),
            Some(_) => {}
            None => tally.add(
                &self.name(suites, is_of_pytest),
                self.verdict,
                &self.failure,
            ),
        }
    }

    fn stands_for_its_file(&self) -> bool {
        self.class == self.title || self.is_of_node()
    }

    /// Node gives every case the same class, and nests a suite for each `describe`.
    fn is_of_node(&self) -> bool {
        self.class == "test"
    }

    fn name(&self, suites: &[String], is_of_pytest: bool) -> String {
        let mut parts = Vec::new();
        if is_of_pytest {
            parts.push(pytest_parts(&self.class));
            parts.push(self.title.clone());
        } else if self.is_of_node() {
            parts.push(self.file.clone());
            parts.extend_from_slice(suites);
            parts.push(self.title.clone());
        } else if self.class == self.title {
            // This is jest-junit, which joins the titles with spaces.
            parts.push(self.file.clone());
            parts.push(self.title.clone());
        } else if re!(SCRIPT_FILE).is_match(&self.class) {
            parts.push(self.class.clone());
            parts.extend(self.title.split(" > ").map(str::to_owned));
        } else {
            let outer = Some(&self.class).filter(|class| !class.is_empty());
            parts.extend(outer.or(suites.last()).cloned());
            // Java's runners add a method's parameters: `adds(int, int)[1]`.
            let parameters = re!(r"^(\w+)\([^()]*\)(\[.*\])?$");
            parts.push(parameters.replace(&self.title, "$1$2").into_owned());
        }
        parts.retain(|part| !part.is_empty());
        parts.join(SEPARATOR)
    }
}

/// Turns pytest's `tests.test_cart.TestCart` back into `tests/test_cart.py::TestCart`.
fn pytest_parts(dotted: &str) -> String {
    let words: Vec<&str> = dotted.split('.').collect();
    let is_module = |word: &&str| !word.starts_with(char::is_uppercase);
    let module = words.iter().rposition(is_module).unwrap_or_default();
    let file = format!("{}.py", words[..=module].join("/"));
    [&[file.as_str()], &words[module + 1..]]
        .concat()
        .join(SEPARATOR)
}
