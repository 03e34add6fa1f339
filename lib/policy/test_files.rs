//! Recognises tests in source files, to notice when they are removed or skipped.

use std::borrow::Cow;

use crate::text::{self, re};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub path: String,
    pub name: String,
    /// It has a mark of its own that skips it.
    pub skipped: bool,
    body: String,
}

/// Whether a path is source code, which can hold tests.
pub fn is_source(path: &str) -> bool {
    re!(r"\.(rs|py|[cm]?[jt]sx?|go|java|kt|scala|cs|rb|php|swift|exs?|c|cc|cpp|sh|bash|bats|dart|zig|lua|pl|t)$")
        .is_match(path)
}

pub fn is_test_file(path: &str) -> bool {
    re!(r"(?:^|/)(?:tests?|__tests__|spec)/|(?:^|/)(?:test[_-][^/]+|tests?\.[a-z]+)$|[._](?:test|spec)\.[a-z]+$|[a-z]Tests?\.[a-z]+$|\.bats$")
        .is_match(path)
}

/// The tests that a source file declares. A test script that declares none is one test.
pub fn tests_in(path: &str, source: &str) -> Vec<Test> {
    let attribute = re!(
        r"^(?:#\[(?:[a-z_]+::)*(?:test|rstest)(?-u:\b)|@(?:Test|ParameterizedTest)(?-u:\b)|\[(?:Fact|Theory|Test|TestMethod)(?-u:\b))"
    );
    let function = re!(r"(?:fn|fun|void|func|Task) +`?([^ (<`]+)");
    let declaration = re!(concat!(
        r"^(?:async +)?def +(test[^ (:]*)|^func +(?:\([^)]*\) *)?([Tt]est[^ (]*)\(|^(?:public +)?function +(test[^ (]*)|^(test_[A-Za-z0-9_]+) *\(\) *\{",
        r#"|^(?:x?it|x?test|@test|Deno\.test)(?:\.[a-z]+)*[ (] *(?:"([^"]+)"|'([^']+)'|`([^`]+)`)|^TEST(?:_[FP]|_CASE)?\(([^)]+)\)"#
    ));
    let (mut tests, mut announced, mut marked, is_tests) =
        (Vec::<Test>::new(), false, false, is_test_file(path));
    for line in without_block_comments(path, source)
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("//"))
    {
        announced |= attribute.is_match(line);
        let found = if announced {
            function.captures(line)
        } else {
            declaration.captures(line).filter(|_| is_tests)
        };
        let (is_mark, is_above) = (
            skips_in(line) > 0
                && !re!(r"^(?:describe|suite|xdescribe|pytestmark)|\.only").is_match(line),
            line.starts_with(['#', '@', '[']),
        );
        match (
            found.and_then(|found| found.iter().skip(1).flatten().next()),
            tests.last_mut(),
        ) {
            (Some(name), _) => {
                let body = line[name.end()..].to_owned();
                tests.push(Test {
                    path: path.into(),
                    name: text::head(name.as_str(), 120),
                    skipped: marked || is_mark,
                    body,
                });
                announced = false;
            }
            (None, Some(test)) if !announced && !is_above => {
                test.skipped |= is_mark;
                test.body
                    .extend((test.body.len() < 400).then(|| text::head(line, 400)));
            }
            _ => {}
        }
        marked = is_above && (marked || is_mark);
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_script = re!(r"\.(sh|bash|t)$").is_match(name) || is_test_file(name);
    if tests.is_empty() && is_test_file(path) && is_script && !source.trim().is_empty() {
        tests.push(Test {
            path: path.into(),
            name: name.into(),
            skipped: false,
            body: text::head(source, 400),
        });
    }
    tests
}

/// Python's block comments are strings that stand alone. Its other long strings are matched too, so that the end of
/// one is never taken for a start.
fn without_block_comments<'a>(path: &str, source: &'a str) -> Cow<'a, str> {
    let blocks = match path.ends_with(".py") {
        true => re!(r#"(?s)""".*?"""|'''.*?'''"#),
        false => re!(r"(?ms)^[ \t]*/\*.*?\*/"),
    };
    blocks.replace_all(source, "")
}

/// The tests of `before` that `after` lacks: neither moved, nor renamed with much the same body.
pub fn removed(before: Vec<Test>, after: Vec<Test>) -> Vec<Test> {
    const MOST_COMPARED: usize = 50;
    let (before, after) = pair_off(before, after, |test| {
        format!("{}\0{}", test.path, test.name)
    });
    let (before, after) = pair_off(before, after, |test| test.name.clone());
    let (mut before, mut after) = pair_off(before, after, |test| test.body.clone());
    before.retain(|old| {
        let renamed =
            |new: &Test| new.path == old.path && strsim::sorensen_dice(&old.body, &new.body) > 0.8;
        after
            .iter()
            .take(MOST_COMPARED)
            .position(renamed)
            .map(|at| after.swap_remove(at))
            .is_none()
    });
    before
}

/// What is left of both sides when tests with equal keys cancel out, one to one.
fn pair_off(
    mut before: Vec<Test>,
    after: Vec<Test>,
    key: impl Fn(&Test) -> String,
) -> (Vec<Test>, Vec<Test>) {
    let mut unpaired = std::collections::BTreeMap::<String, Vec<Test>>::new();
    after
        .into_iter()
        .for_each(|test| unpaired.entry(key(&test)).or_default().push(test));
    before.retain(|test| unpaired.get_mut(&key(test)).and_then(Vec::pop).is_none());
    (before, unpaired.into_values().flatten().collect())
}

/// How many marks in a source file skip a whole group of tests, or run only some.
pub fn wide_skips(path: &str, source: &str) -> usize {
    skips_in(source).saturating_sub(
        tests_in(path, source)
            .iter()
            .filter(|test| test.skipped)
            .count(),
    )
}

fn skips_in(source: &str) -> usize {
    re!(concat!(
        r"(?m)^[ \t]*(?:(?:#\[[a-z_:]+\] *)*#\[ignore|#\[cfg_attr\(.*ignore|@(?:unittest\.|pytest\.mark\.)?(?:skip|xfail|expectedFailure)|@(?:Disabled|Ignore)",
        r"|pytestmark *=.*skip|(?:pytest\.skip|self\.skipTest|t\.[Ss]kip[A-Za-z]*|this\.skip|\$this->markTestSkipped)\(|raise (?:unittest\.)?SkipTest",
        r#"|(?:it|test|describe|suite)\.(?:skip|only|todo)|x(?:it|test|describe)[ (]|(?:(?:it|test|describe)\(.*|\{ *)(?:skip|todo): *(?:true|['"])|skip(?:$| +['"])|\[(?:Ignore|Fact\(Skip))"#
    ))
    .find_iter(source)
    .count()
}
