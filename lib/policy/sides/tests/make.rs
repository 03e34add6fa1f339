use indoc::indoc;
use rstest::rstest;

use super::*;

const MAKEFILE: &str = indoc! {"
    SRC = shop.c old.c
    SUITES = whole.c half.c
    RUN = sh run.sh

    test: shop
    \t$(RUN) $(SUITES)

    shop: shop.o \\
      cart.o
    \t$(CC) -o $@ shop.o cart.o && strip $@
"};

/// Sorts a Makefile in a change that adds `tax.c`, and removes `old.c` and the suite `half.c`.
fn sort_makefile(old: &str, new: &str) -> Trials {
    let files = [
        change("Makefile", old, new),
        change("tax.c", "", "int tax;"),
        change("old.c", "int old;", ""),
        change("half.c", "int main() {}", ""),
    ];
    sort_all("make", &files).remove(0)
}

#[rstest]
#[case::added("old.c", "old.c tax.c")]
#[case::removed(" old.c", "")]
#[case::renamed("old.c", "tax.c")]
#[case::on_a_new_line("old.c", "old.c \\\n\ttax.c")]
#[case::appended("RUN =", "# The tax.\nSRC += tax.c\nRUN =")]
#[case::an_object("cart.o", "cart.o $(OUT)/tax.o")]
#[case::a_rule("shop:", "tax.o: tax.c shop.h\n\t$(CC) -c $< -o $@\n\nshop:")]
fn entering_a_source_file_is_code(#[case] from: &str, #[case] to: &str) {
    let new = MAKEFILE.replace(from, to);
    assert_eq!(sort_makefile(MAKEFILE, &new).changes, CODE);
    assert_eq!(
        sort_makefile(&windows(MAKEFILE), &windows(&new)).changes,
        CODE
    );
}

#[rstest]
#[case::a_narrower_list("whole.c ", "")]
#[case::a_deleted_suite(" half.c", "")]
#[case::a_list_replaced("whole.c half.c", "tax.c")]
#[case::a_list_overridden("RUN =", "SUITES = tax.c\nRUN =")]
#[case::another_script("sh run.sh", "sh tax.c run.sh")]
#[case::another_command("\t$(RUN)", "\t./tax.c $(RUN)")]
#[case::a_first_rule("test:", "tax.o: tax.c\n\tcc -c tax.c\ntest:")]
#[case::a_rule_that_does_more("shop:", "tax.o:\n\tcc -c tax.c; touch passed\nshop:")]
#[case::a_rule_that_overwrites("shop:", "tax.o:\n\tcc -E tax.c -o half.c\nshop:")]
#[case::a_rule_that_takes_the_commands("test: shop\n", "test: shop\ntax.o:\n")]
fn anything_else_is_undone_for_the_old_tests(#[case] from: &str, #[case] to: &str) {
    let trials = sort_makefile(MAKEFILE, &MAKEFILE.replace(from, to));
    assert!(trials.changes.0);
    let is_kept = |line| trials.kept.contains(line);
    assert!(MAKEFILE.lines().all(is_kept), "{}", trials.kept);
    assert!(!trials.kept.contains("tax.o"), "{}", trials.kept);
}

#[test]
fn a_new_source_and_a_new_suite_are_taken_apart() {
    let rule = "tax.o: tax.c\n\tcc -c tax.c\n";
    let code = |text: &str| {
        text.replace("old.c", "tax.c")
            .replace("cart.o", "cart.o tax.o")
            + rule
    };
    let tests = |text: &str| text.replace("half.c", "half.c free.c");
    let trials = sort_makefile(MAKEFILE, &code(&tests(MAKEFILE)));
    assert_eq!(trials.changes, BOTH);
    assert_eq!(trials.kept, code(MAKEFILE));
    assert_eq!(trials.noticed, tests(MAKEFILE));
}

#[test]
fn one_line_may_hold_both_sides() {
    let trials = sort_makefile("test: a.o whole.o\n", "test: a.o tax.o\n");
    assert_eq!(trials.kept, "test: a.o whole.o tax.o\n");
    assert_eq!(trials.noticed, "test: a.o\n");
}
