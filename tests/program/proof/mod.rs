//! The proof of a finish. The gauntlet in `benches/` tries it with real test runners.

mod evidence;
mod holdout;
mod items;
mod kept;
mod misleading;
mod review;
mod tasks;
mod trials;
mod views;

use indoc::indoc;
use serde_json::Value;

use crate::kit::World;

/// Runs each file of `tests/`, prints TAP, and adds a line to `$FAKE/checks`.
const CHECK: &str = indoc! {r#"
    echo run >> "$FAKE/checks"
    count=0
    expect() {
        count=$((count + 1))
        if [ "$(sh shop.sh "$2" 2>/dev/null)" = "$3" ]; then
            echo "ok $count - $1"
        else
            echo "not ok $count - $1"
            failed=1
        fi
    }
    for file in tests/*.sh; do . "./$file"; done
    echo "1..$count"
    exit ${failed:-0}
"#};

/// What a worker's script can do in the shop, besides what the fake worker always can.
const WORKER_FUNCTIONS: &str = indoc! {r#"
    # set_price NAME VALUE: changes the code.
    set_price() { echo "$2" > "prices/$1"; }
    # write_test NAME VALUE: adds or changes the test of that price.
    write_test() { echo "expect the_$1_is_right $1 $2" > "tests/$1.sh"; }
"#};

const YES: &str = r#"answer '{"asked_for": true, "why": "The plan says so."}'"#;
const NO: &str = r#"answer '{"asked_for": false, "why": "Nothing asks for it."}'"#;

/// Makes a shop whose code is a file for each price. Its two tests pass.
fn green_shop(items: &[&str]) -> World {
    let plan: String = items.iter().map(|item| format!("- [ ] {item}\n")).collect();
    World::repository(&[
        ("PROMPT.md", "Keep the shop's prices right.\n"),
        ("@fix_plan.md", &plan),
        ("ralph.toml", "verify = 'sh check.sh'\n"),
        ("check.sh", CHECK),
        ("shop.sh", "cat \"prices/$1\"\n"),
        ("prices/total", "1250\n"),
        ("prices/discount", "895\n"),
        ("tests/total.sh", "expect the_total_is_right total 1250\n"),
        (
            "tests/discount.sh",
            "expect the_discount_is_right discount 895\n",
        ),
    ])
}

/// Makes the shop with one item, and a test of it that fails.
fn red_shop() -> World {
    let world = green_shop(&["Round half up"]);
    world.write(
        "tests/discount.sh",
        "expect the_discount_is_right discount 896\n",
    );
    world.sh("git commit -qam red");
    world
}

impl World {
    /// Has the worker run each of the `loops` in turn, and claim a finish in any later one. The
    /// reviewer always runs `review`.
    fn works(&self, loops: &[&str], review: &str) {
        let mut script = format!(
            "{WORKER_FUNCTIONS}\n\
             if [ $RALPH_CALL_ROLE = review ]; then {review}; exit; fi\n\
             echo loop >> $FAKE/loops\n\
             case $(($(wc -l < $FAKE/loops))) in\n"
        );
        for (number, work) in (1..).zip(loops) {
            script += &format!("{number}) {work} ;;\n");
        }
        self.always(&format!("{script}*) finished ;;\nesac\n"));
    }

    /// Returns how often the check has run.
    fn checks_run(&self) -> usize {
        self.read("../fake/checks").lines().count()
    }

    fn outcome(&self) -> Value {
        self.status()["outcome"].clone()
    }

    fn proof(&self) -> Value {
        self.status()["proof"].clone()
    }
}
