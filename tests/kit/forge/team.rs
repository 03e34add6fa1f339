//! A project whose `origin` is on a forge, with a worker that does what each issue asks.

use indoc::indoc;
use ralph::policy::forge::Kind;
use serde_json::Value;

use super::{Hub, Who};
use crate::kit::{World, until};

pub const LABEL: &str = "ralph";
/// The command that works the labelled issues.
pub const WORK: &str = "ralph work --issues ralph";

/// Runs each file in `tests/`, and names it as a test.
const CHECK: &str = indoc! {r#"
    for test in tests/*; do
        sh $test && echo "ok - $test" || { echo "not ok - $test"; bad=1; }
    done
    echo "1..$(ls tests | wc -l)"
    exit ${bad:-0}
"#};

/// Each goal says `Write NAME`. This sets `name`, and defines how that file and its test are written.
const WORKERS_WORDS: &str = indoc! {r#"
    name=$(sed -n 's/.*Write \([a-z0-9]*\).*/\1/p' $call/prompt | head -1)
    write() { echo $1 >> $1; echo "test -e $1" > tests/$1.sh; }
"#};

pub struct Team {
    /// It is dropped first, so that no Ralph outlives the forge.
    pub world: World,
    pub hub: Hub,
}

impl Team {
    /// Returns `None` if the test is to be skipped.
    pub fn start(kind: Kind) -> Option<Self> {
        let hub = Hub::start(kind)?;
        let settings = format!("verify = 'sh check.sh'\nforge = '{kind}'\n");
        let mut world = World::repository(&[
            ("check.sh", CHECK),
            ("tests/0.sh", "true\n"),
            ("ralph.toml", &settings),
        ]);
        hub.adopt(&mut world);
        world.always(&Self::worker(""));
        Some(Self { world, hub })
    }

    /// Starts a team on the scripted GitHub, for a rule that is the same on each forge.
    pub fn on_github() -> Self {
        Self::start(Kind::GitHub).unwrap()
    }

    /// Returns a worker's script that runs `first`, and then writes its file.
    pub fn worker(first: &str) -> String {
        format!("{WORKERS_WORDS}{first}\nwrite $name\nfinished")
    }

    /// Makes a world with a fresh clone, as a runner of CI has.
    pub fn fresh_runner(&self) -> World {
        let mut world = World::empty();
        world.sh(&format!("git clone -q {} .", self.hub.origin()));
        world.set(self.hub.token_variable(), self.hub.token(Who::Bot));
        world.always(&Self::worker(""));
        world
    }

    /// Has the maintainer open and label an issue, and returns its number.
    pub fn asks_for(&self, title: &str) -> u64 {
        let number = self.hub.open_issue(Who::Maintainer, title, "It is needed.");
        self.hub.label(Who::Maintainer, number, LABEL);
        number
    }

    /// Has the maintainer take the label off, and add it again in a later second.
    pub fn labels_again(&self, issue: u64) {
        self.hub.unlabel(Who::Maintainer, issue, LABEL);
        super::people::await_next_second();
        self.hub.label(Who::Maintainer, issue, LABEL);
    }

    /// Returns the forge's JSON for the one pull request that there must be.
    #[track_caller]
    pub fn pull(&self) -> Value {
        let mut pulls = self.hub.pulls();
        assert_eq!(pulls.len(), 1, "{pulls:#?}");
        pulls.remove(0)
    }

    #[track_caller]
    pub fn pull_number(&self) -> u64 {
        self.pull()["number"].as_u64().unwrap()
    }

    #[track_caller]
    pub fn description(&self) -> String {
        self.pull()["body"].as_str().unwrap().to_owned()
    }

    /// Returns the last commit of the one pull request, once the forge has noticed it.
    #[track_caller]
    pub fn head(&self) -> String {
        let branch = self.pull()["head"]["ref"].take();
        let commit = self.tip_of(branch.as_str().unwrap());
        until("the forge has the push", || {
            self.pull()["head"]["sha"] == commit
        });
        commit
    }

    /// Returns the commit of a branch on the forge. It is empty if there is no such branch.
    pub fn tip_of(&self, branch: &str) -> String {
        let list = format!("git ls-remote origin refs/heads/{branch} | cut -f1");
        self.world.sh(&list)
    }

    /// Returns a file of a branch on the forge.
    #[track_caller]
    pub fn file_on(&self, branch: &str, file: &str) -> String {
        self.fresh_runner()
            .sh(&format!("git show origin/{branch}:{file}"))
    }

    /// Returns the words of the one comment that Ralph must have on an issue.
    #[track_caller]
    pub fn comment_on(&self, issue: u64) -> String {
        let comments = self.hub.comments_by(Who::Bot.login(), issue);
        assert_eq!(comments.len(), 1, "{comments:#?}");
        let (_record, words) = comments[0].split_once('\n').unwrap();
        words.to_owned()
    }
}
