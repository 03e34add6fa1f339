//! On a real Gitea, through the real Claude Code: three labelled issues, each to its own end.

use indoc::indoc;
use ralph::policy::forge::Kind;

use super::cli::Cli;
use crate::kit::forge::{Team, WORK, Who};
use crate::kit::model::{Ask, DONE, Model, Say, shell, text};
use crate::kit::{assert_has, assert_lacks, exit, until};

const QUESTION: &str = indoc! {"
    I need a decision
    ---RALPH_STATUS---
    STATUS: BLOCKED
    EXIT_SIGNAL: false
    QUESTION: Which currency are prices in?
    ---END_RALPH_STATUS---"
};

const IMPOSSIBLE: &str = indoc! {"
    The bank has no API, so this cannot be built.
    ---RALPH_STATUS---
    STATUS: BLOCKED
    EXIT_SIGNAL: false
    ---END_RALPH_STATUS---"
};

/// Adds a line to a file, and writes a test for it.
const WRITE: &str = r#"echo "$2" >> $1; echo "grep -q $2 $1" > tests/$1-$2.sh"#;

/// Does what it has been told, whoever has said it.
fn model(ask: &Ask) -> Say {
    let told = |words| ask.prompt.contains(words);
    let writes = |file_and_line: &str, message: &str| match ask.step {
        0 => shell(format!("sh write.sh {file_and_line}")),
        _ => text(format!("{message}\n{DONE}")),
    };
    match () {
        () if told("Add coins") => writes("cart coins", "Added"),
        () if told("Add a total") => writes("cart total", "REPLY 1: It has a total now"),
        () if told("cart lacks a licence") => writes("cart licence", "Mended"),
        () if told("Write cart") => writes("cart apples", "Written"),
        () if told("In guilders") => writes("prices guilders", "Written"),
        () if told("Write prices") => text(QUESTION),
        () => text(IMPOSSIBLE),
    }
}

#[test]
fn one_issue_is_merged_one_asks_and_finishes_and_one_says_why_it_cannot_be_done() {
    let Some(mut team) = Team::start(Kind::Gitea) else {
        return;
    };
    let model = Model::start(model);
    if Cli::Claude.install(&mut team.world, &model).is_none() {
        return;
    }
    let (hub, world) = (&team.hub, &team.world);
    hub.commit(Who::Maintainer, "main", "write.sh", WRITE);
    let [cart, prices, bank] =
        ["Write cart", "Write prices", "Write bank"].map(|it| team.asks_for(it));
    let work = format!("{WORK} --merge --allowed-tools 'Bash(sh *)'");

    world.run(exit::STUCK, &work);
    assert_has(&team.comment_on(prices), &["Which currency are prices in?"]);
    assert_has(
        &team.comment_on(bank),
        &["Ralph: failed", "The bank has no API"],
    );

    let pull = team.pull_number();
    hub.set_ci(&team.head(), "lint", "failure", "cart lacks a licence");
    world.run(exit::OK, &work);

    hub.comment(Who::Stranger, pull, "Add coins");
    hub.comment(Who::Maintainer, pull, "Add a total");
    world.run(exit::OK, &work);
    assert_has(
        &hub.comments_by("bot", pull).concat(),
        &["It has a total now"],
    );

    hub.set_ci(&team.head(), "lint", "success", "");
    hub.comment(Who::Maintainer, prices, "In guilders");
    world.run(exit::OK, &work);

    assert_eq!(team.file_on("main", "cart"), "apples\nlicence\ntotal");
    until("the issue is closed", || {
        hub.issue(cart)["state"] == "closed"
    });
    assert_has(&team.comment_on(prices), &["Ralph: verified"]);
    assert_eq!(team.file_on("ralph/issue-2", "prices"), "guilders");
    for ask in model.asks() {
        assert_lacks(&ask.transcript(), &["Add coins", &hub.token(Who::Bot)]);
    }
}
