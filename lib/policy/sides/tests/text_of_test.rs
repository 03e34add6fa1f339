use rstest::rstest;

use super::super::text_of_test;
use super::windows;

#[rstest]
#[case::python(
    "test_a",
    "@mark.parametrize(\n    'n', [1],\n)\ndef test_a(\n    n,\n):\n    a = '''\nb\n'''\n\n    assert n"
)]
#[case::rust(
    "test_a",
    "#[rstest]\n#[case(\n    1\n)]\nasync fn test_a() {\n    \"\nb\";\n}"
)]
#[case::one_line("test_a", "#[test] fn test_a() {}")]
#[case::go("Test_a", "func Test_a(t *testing.T) {\n\tt.Fail()\n}")]
#[case::shell("test_a", "test_a() {\n  false\n}")]
#[case::javascript("is test_a", "it.skip('is test_a', () => {\n  a();\n});")]
#[case::long_title("is test_a", "test(\n  \"is test_a\",\n  () => a(),\n);")]
#[case::rows(
    "1 is test_a",
    "test.each([\n  [1],\n])('%i is test_a', (n) => {\n  a(n);\n});"
)]
#[case::snapshot("is test_a", "exports[`cart is test_a 1`] = `\n{\n\n}\n`;")]
#[case::python_snapshot("test_a", "# name: TestCart.test_a[1]\n  5\n# ---")]
fn a_test_is_read_whole_and_without_its_neighbours(#[case] name: &str, #[case] test: &str) {
    let neighbour = test.replace("est_a", "est_ab");
    let among_others = format!("{neighbour}\n\n{test}\n\n{neighbour}\n");
    assert_eq!(text_of_test(name, test).as_deref(), Some(test));
    assert_eq!(text_of_test(name, &among_others).as_deref(), Some(test));
    assert_eq!(text_of_test(name, &windows(test)).as_deref(), Some(test));
    assert_eq!(text_of_test(name, &neighbour), None);
}

#[test]
fn tests_of_one_name_are_joined() {
    let source = "class A:\n  def test_a(self): 1\nclass B:\n  def test_a(self): 2\n";
    let expected = "def test_a(self): 1\ndef test_a(self): 2";
    assert_eq!(text_of_test("test_a", source).as_deref(), Some(expected));
}
