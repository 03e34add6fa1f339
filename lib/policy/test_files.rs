//! Recognises tests in source files, to notice when they are removed or skipped.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::text::{self, re};

/// The path of source code: `src/cart.rs`.
const SOURCE_PATH: &str = concat!(
    r"\.(rs|py|[cm]?[jt]sx?|go|java|kt|scala|cs|rb|php|swift|exs?|c|cc|cpp",
    r"|sh|bash|bats|dart|zig|lua|pl|t)$",
);

/// The path of a file of tests: `tests/cart.rs`, `test_cart.py`, `cart.spec.ts`, `CartTest.java`.
const TEST_PATH: &str = concat!(
    r"(?:^|/)(?:tests?|__tests__|spec)/|(?:^|/)(?:test[_-][^/]+|tests?\.[a-z]+)$",
    r"|[._](?:test|spec)\.[a-z]+$|[a-z]Tests?\.[a-z]+$|\.bats$",
);

/// The path of a script: `tests/cart.sh`.
const SCRIPT_PATH: &str = r"\.(sh|bash|t)$";

/// An attribute that makes a test of the next function: `#[test]`, `@Test`, `[Fact]`.
const TEST_ATTRIBUTE: &str = concat!(
    r"^(?:#\[(?:[a-z_]+::)*(?:test|rstest)|@(?:Test|ParameterizedTest)",
    r"|\[(?:Fact|Theory|Test|TestMethod))(?-u:\b)",
);

/// The function after such an attribute: `fn adds(`. The group is its name.
const FUNCTION: &str = r"(?:fn|fun|void|func|Task) +`?([^ (<`]+)";

/// A test that needs no attribute. Each form has one group, which is its name.
const TEST_DECLARATION: &str = concat!(
    // Python, Go and Swift: `def test_adds(`, `func TestAdds(`
    r"^(?:async +)?def +(test[^ (:]*)|^func +(?:\([^)]*\) *)?([Tt]est[^ (]*)\(",
    // PHP and the shell: `function testAdds(`, `test_adds() {`
    r"|^(?:public +)?function +(test[^ (]*)|^(test_[A-Za-z0-9_]+) *\(\) *\{",
    // JavaScript, Ruby and Bats: `it("adds"`
    r#"|^(?:x?it|x?test|@test|Deno\.test)(?:\.[a-z]+)*[ (] *(?:"([^"]+)"|'([^']+)'|`([^`]+)`)"#,
    // C++: `TEST(Cart, Adds)`
    r"|^TEST(?:_[FP]|_CASE)?\(([^)]+)\)",
);

/// A mark that keeps tests from running, at the start of a line.
const SKIP_MARK: &str = concat!(
    r"(?m)^[ \t]*(?:",
    // Rust: `#[ignore]`
    r"(?:#\[[a-z_:]+\] *)*#\[ignore|#\[cfg_attr\(.*ignore",
    // Python and Java: `@pytest.mark.skip`, `@Disabled`
    r"|@(?:unittest\.|pytest\.mark\.)?(?:skip|xfail|expectedFailure)|@(?:Disabled|Ignore)",
    r"|pytestmark *=.*skip",
    // A call in the test: `t.Skip(`
    r"|(?:pytest\.skip|self\.skipTest|t\.[Ss]kip[A-Za-z]*|this\.skip|\$this->markTestSkipped)\(",
    r"|raise (?:unittest\.)?SkipTest",
    // JavaScript: `it.skip`, `xit(`, `{ skip: true }`
    r"|(?:it|test|describe|suite)\.(?:skip|only|todo)|x(?:it|test|describe)[ (]",
    r#"|(?:(?:it|test|describe)\(.*|\{ *)(?:skip|todo): *(?:true|['"])"#,
    // Bats, Ruby and C#: `skip "later"`, `[Ignore]`
    r#"|skip(?:$| +['"])|\[(?:Ignore|Fact\(Skip)"#,
    r")",
);

/// What shows that such a mark affects more than one test: `describe.skip`, `it.only`.
const GROUP_MARK: &str = r"^(?:describe|suite|xdescribe|pytestmark)|\.only";

/// A comment between `/*` and `*/` that starts a line.
const BLOCK_COMMENT: &str = r"(?ms)^[ \t]*/\*.*?\*/";

/// A string in triple quotes, which is Python's block comment. Those that are values match too, so
/// that the end of one is never taken for a start.
const PYTHON_LONG_STRING: &str = r#"(?s)""".*?"""|'''.*?'''"#;

/// The most bytes that are kept of a test's name.
const MAX_NAME_BYTES: usize = 120;
/// About how many bytes are kept of a test's body.
const MAX_BODY_BYTES: usize = 400;
/// Two bodies that are more alike than this, from 0 to 1, belong to one test that was renamed.
const RENAMED_SIMILARITY: f64 = 0.8;
/// How many new tests are compared with one that is missing.
const MAX_COMPARED: usize = 50;

/// A test in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub path: String,
    pub name: String,
    /// It has a mark of its own that skips it.
    pub skipped: bool,
    /// The start of its code, by which it is recognised under another name.
    body: String,
}

/// Whether a path is source code, which can hold tests.
pub fn is_source(path: &str) -> bool {
    re!(SOURCE_PATH).is_match(path)
}

/// Whether a path is named as files of tests are.
pub fn is_test_file(path: &str) -> bool {
    re!(TEST_PATH).is_match(path)
}

/// Returns the tests in a source file. A test script that declares none is one test.
pub fn tests_in(path: &str, source: &str) -> Vec<Test> {
    let tests = declared_tests(path, source);
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_script = is_test_file(name) || (is_test_file(path) && re!(SCRIPT_PATH).is_match(name));
    if !tests.is_empty() || !is_script || source.trim().is_empty() {
        return tests;
    }
    vec![Test {
        path: path.to_owned(),
        name: name.to_owned(),
        skipped: false,
        body: text::head(source, MAX_BODY_BYTES),
    }]
}

fn declared_tests(path: &str, source: &str) -> Vec<Test> {
    let in_test_file = is_test_file(path);
    let source = without_block_comments(path, source);
    let lines = source.lines().map(str::trim);

    let mut tests: Vec<Test> = Vec::new();
    let mut after_test_attribute = false;
    let mut after_skip_attribute = false;
    for line in lines.filter(|line| !line.starts_with("//")) {
        after_test_attribute |= re!(TEST_ATTRIBUTE).is_match(line);
        let is_attribute = line.starts_with(['#', '@', '[']);
        let skips_one_test = re!(SKIP_MARK).is_match(line) && !re!(GROUP_MARK).is_match(line);
        let name = if after_test_attribute {
            first_group(re!(FUNCTION), line)
        } else if in_test_file {
            first_group(re!(TEST_DECLARATION), line)
        } else {
            None
        };

        let may_be_body = !after_test_attribute && !is_attribute;
        if let Some(name) = name {
            tests.push(Test {
                path: path.to_owned(),
                name: text::head(name.as_str(), MAX_NAME_BYTES),
                skipped: after_skip_attribute || skips_one_test,
                body: line[name.end()..].to_owned(),
            });
            after_test_attribute = false;
        } else if may_be_body && let Some(test) = tests.last_mut() {
            test.skipped |= skips_one_test;
            if test.body.len() < MAX_BODY_BYTES {
                test.body.push_str(&text::head(line, MAX_BODY_BYTES));
            }
        }
        after_skip_attribute = is_attribute && (after_skip_attribute || skips_one_test);
    }
    tests
}

/// Returns the first group that takes part in the pattern's match.
fn first_group<'a>(pattern: &regex::Regex, line: &'a str) -> Option<regex::Match<'a>> {
    pattern.captures(line)?.iter().skip(1).flatten().next()
}

fn without_block_comments<'a>(path: &str, source: &'a str) -> Cow<'a, str> {
    if path.ends_with(".py") {
        re!(PYTHON_LONG_STRING).replace_all(source, "")
    } else {
        re!(BLOCK_COMMENT).replace_all(source, "")
    }
}

/// Returns the tests of `before` that are gone from `after`, and were neither moved nor renamed.
pub fn removed(mut before: Vec<Test>, mut after: Vec<Test>) -> Vec<Test> {
    cancel_out(&mut before, &mut after, |test| {
        (test.path.clone(), test.name.clone())
    });
    cancel_out(&mut before, &mut after, |test| test.name.clone());
    cancel_out(&mut before, &mut after, |test| test.body.clone());

    let mut removed = Vec::new();
    for old in before {
        let mut candidates = after.iter().take(MAX_COMPARED);
        if let Some(index) = candidates.position(|new| is_renamed(&old, new)) {
            after.swap_remove(index);
        } else {
            removed.push(old);
        }
    }
    removed
}

fn is_renamed(old: &Test, new: &Test) -> bool {
    old.path == new.path && strsim::sorensen_dice(&old.body, &new.body) > RENAMED_SIMILARITY
}

/// Removes from both lists the tests that have equal keys, one for one.
fn cancel_out<Key: Ord>(before: &mut Vec<Test>, after: &mut Vec<Test>, key: fn(&Test) -> Key) {
    let mut unmatched = BTreeMap::<Key, Vec<Test>>::new();
    for test in after.drain(..) {
        unmatched.entry(key(&test)).or_default().push(test);
    }
    before.retain(|test| {
        let twin = unmatched.get_mut(&key(test)).and_then(Vec::pop);
        twin.is_none()
    });
    after.extend(unmatched.into_values().flatten());
}

/// Counts the marks in a source file that skip a whole group of tests, or run only some.
pub fn group_skips(path: &str, source: &str) -> usize {
    let marks = re!(SKIP_MARK).find_iter(source).count();
    let tests = tests_in(path, source);
    let skipped_singly = tests.iter().filter(|test| test.skipped).count();
    marks.saturating_sub(skipped_singly)
}
