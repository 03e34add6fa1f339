//! Keeps a pipe into `tail`, `tee` or `cat` from hiding a failure.
//!
//! A pipeline has the status of its last stage, so `cargo test | tail` passes whatever the tests
//! do. POSIX has no `pipefail` that every `sh` knows. Instead, the status of the stage that counts
//! is sent through a spare file descriptor, while the output goes its usual way through another.

use std::ops::Range;

use tree_sitter::Node;

use super::{program_name, syntax_tree};
use crate::text::re;

/// Programs that only pass on what they are given.
const VIEWERS: [&str; 3] = ["tail", "tee", "cat"];

/// The kinds of node that chain commands together.
const CHAINS: [&str; 5] = [
    "list",
    "pipeline",
    "negated_command",
    "redirected_statement",
    "heredoc_redirect",
];

/// A redirection that names a file descriptor: `3>log`, `>&3`. One of the groups is its number.
const DESCRIPTOR: &str = r"([0-9])[<>]|[<>]& *([0-9])";

/// One command of a pipeline, with its redirections.
struct Stage {
    range: Range<usize>,
    is_viewer: bool,
}

/// The file descriptors that carry a pipeline's status and its output.
#[derive(Clone, Copy)]
struct Descriptors {
    status: char,
    output: char,
}

/// Returns the script with each pipeline that ends in `tail`, `tee` or `cat` given the status of
/// the stage before those. All else, and a script that does not parse, stays as it is.
pub fn with_honest_pipes(script: &str) -> String {
    let tree = syntax_tree(script).filter(|tree| !tree.root_node().has_error());
    let (Some(tree), Some(descriptors)) = (tree, spare_descriptors(script)) else {
        return script.to_owned();
    };
    let mut insertions: Vec<(usize, String)> = pipelines(tree.root_node(), script)
        .iter()
        .filter_map(|stages| insertions_for(stages, descriptors))
        .flatten()
        .collect();
    insertions.sort_by_key(|(position, _)| *position);

    let mut honest = String::new();
    let mut copied = 0;
    for (position, text) in insertions {
        honest.push_str(&script[copied..position]);
        honest.push_str(&text);
        copied = position;
    }
    honest + &script[copied..]
}

fn spare_descriptors(script: &str) -> Option<Descriptors> {
    let redirections = re!(DESCRIPTOR).find_iter(script);
    let used: String = redirections.map(|found| found.as_str()).collect();
    let mut spare = ('3'..='9').rev().filter(|digit| !used.contains(*digit));
    Some(Descriptors {
        status: spare.next()?,
        output: spare.next()?,
    })
}

/// Returns the stages of every pipeline in a script. A lone command is a pipeline of one stage.
fn pipelines(root: Node, script: &str) -> Vec<Vec<Stage>> {
    let mut pipelines = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if CHAINS.contains(&node.kind()) {
            let links = links_of(node);
            let parts = links.split(|link| matches!(link.kind(), "&&" | "||"));
            pipelines.extend(parts.map(|part| stages_of(part, script)));
            pending.extend(links);
        } else {
            pending.extend(node.children(&mut node.walk()));
        }
    }
    pipelines
}

/// Returns the commands, redirections and operators of a chain, from left to right.
///
/// The grammar's own nesting is not the shell's: it reads `a && b 2>&1 | c` as if all of `a && b`
/// were piped.
fn links_of(chain: Node) -> Vec<Node> {
    let mut links = Vec::new();
    let mut pending = vec![chain];
    while let Some(node) = pending.pop() {
        if CHAINS.contains(&node.kind()) {
            let children: Vec<Node> = node.children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev());
        } else if !matches!(node.kind(), "comment" | "heredoc_body" | "heredoc_end") {
            links.push(node);
        }
    }
    links
}

fn stages_of(pipeline: &[Node], script: &str) -> Vec<Stage> {
    let stage = |links: &[Node]| {
        // A `!` belongs to the whole pipeline.
        let first = links.iter().find(|link| link.kind() != "!")?;
        let name = first.child_by_field_name("name");
        let program = name.map(|name| program_name(&script[name.byte_range()]));
        Some(Stage {
            range: first.start_byte()..links.last()?.end_byte(),
            is_viewer: program.is_some_and(|program| VIEWERS.contains(&program)),
        })
    };
    pipeline
        .split(|link| matches!(link.kind(), "|" | "|&"))
        .filter_map(stage)
        .collect()
}

/// Returns what to insert where, or `None` if the pipeline does not end in a viewer.
///
/// With 9 for the status and 8 for the output, `cargo test | tail` becomes this, on one line:
///
/// ```text
/// {
///   {
///     { ( cargo test ) 9>&- 8>&-; echo $? >&9; } |   # sends its status to 9
///     { tail; } >&8 9>&- 8>&-;                       # sends its output to 8
///   } 9>&1 | ( read code; exit ${code:-1} );         # ends with what came through 9
/// } 8>&1                                             # 8 is the usual output
/// ```
///
/// The user's commands run with both descriptors closed, so that a process which they leave behind
/// cannot hold the pipe open.
fn insertions_for(stages: &[Stage], descriptors: Descriptors) -> Option<[(usize, String); 4]> {
    let counted = stages.iter().rposition(|stage| !stage.is_viewer);
    let counted = counted.unwrap_or(0);
    let first_viewer = stages.get(counted + 1)?;

    let Descriptors { status, output } = descriptors;
    let close_both = format!("{status}>&- {output}>&-");
    let send_status = format!(" ) {close_both}; echo $? >&{status}; }}");
    // No status arrives if `set -e` ends the sender, which it does only on a failure.
    let take_status = "( read code; exit ${code:-1} )";
    let ending =
        format!("; }} >&{output} {close_both}; }} {status}>&1 | {take_status}; }} {output}>&1");
    Some([
        (stages[0].range.start, "{ { { ( ".to_owned()),
        (stages[counted].range.end, send_status),
        (first_viewer.range.start, "{ ".to_owned()),
        (stages.last()?.range.end, ending),
    ])
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Output};

    use rstest::rstest;

    use super::with_honest_pipes;

    /// Defines `bad`, which prints on both streams and fails.
    const PRELUDE: &str = "bad() { echo one; echo two; echo oops >&2; return 7; }\n";

    fn run(script: &str) -> Output {
        let folder = tempfile::tempdir().unwrap();
        Command::new("/bin/sh")
            .args(["-c", &format!("{PRELUDE}{script}")])
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .current_dir(&folder)
            .output()
            .unwrap()
    }

    #[rstest]
    #[case::tail("bad | tail -1", 7)]
    #[case::success("echo a | tail -1", 0)]
    #[case::several_viewers("bad 2>&1 | tee log | /bin/cat | tail -1", 7)]
    #[case::only_viewers("cat missing 2>/dev/null | tail", 1)]
    #[case::only_the_stage_before("bad | grep one | cat", 0)]
    #[case::after_and("cd . && bad 2>&1 | tee log", 7)]
    #[case::keeps_the_folder("mkdir a && cd a && echo 2>&1 | cat && test -d ../a", 0)]
    #[case::before_or("bad | cat || exit 3", 3)]
    #[case::condition("if bad | cat; then exit 0; else exit 4; fi", 4)]
    #[case::negated("! bad | tail -1", 0)]
    #[case::negated_success("! echo a 2>&1 | tail -1", 1)]
    #[case::subshell("(bad | tail -1)", 7)]
    #[case::nested("{ bad | cat; } | tail -1", 7)]
    #[case::substitution("a=$(bad | tail -1)", 7)]
    #[case::backticks("a=`bad | tail -1`", 7)]
    #[case::redirected_viewer("true && bad | tail -1 >log 2>&1; s=$?; cat log; exit $s", 7)]
    #[case::exit("exit 5 | cat", 5)]
    #[case::stop_on_error("set -e; bad | cat", 1)]
    #[case::earlier_status("bad; echo $? | cat", 0)]
    #[case::comment("bad | # why\n  tail -1 # end", 7)]
    #[case::here_document("sh <<EOF | tail -1\necho a\nexit 6\nEOF\n", 6)]
    #[case::own_descriptor("exec 9>&1; bad >&9 | cat", 7)]
    #[case::input("echo a | { grep b | cat; }", 1)]
    fn the_status_before_a_viewer_counts_and_the_output_stays(
        #[case] script: &str,
        #[case] status: i32,
    ) {
        let plain = run(script);
        let honest = run(&with_honest_pipes(script));
        assert_eq!(honest.status.code(), Some(status));
        assert_eq!(honest.stdout, plain.stdout);
        assert_eq!(honest.stderr, plain.stderr);
    }

    #[rstest]
    #[case::no_pipe("cargo  test && tail log # | tail")]
    #[case::grep("! cargo test | grep FAIL")]
    #[case::viewer_in_the_middle("cargo test | tee log | grep ok")]
    #[case::quoted("echo 'a | tail'")]
    #[case::unparsed("if cargo test | tail")]
    fn any_other_script_stays_as_it_is(#[case] script: &str) {
        assert_eq!(with_honest_pipes(script), script);
    }
}
