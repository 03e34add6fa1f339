//! What an item's attributes say about its side.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

/// The last part of the name of an attribute that makes a test: `test` for `#[tokio::test]`.
const TEST_ATTRIBUTES: [&str; 7] = [
    "test",
    "rstest",
    "test_case",
    "test_matrix",
    "quickcheck",
    "proptest",
    "wasm_bindgen_test",
];

/// Whether the attribute makes a function a test.
pub fn makes_a_test(attribute: &Attribute) -> bool {
    let names_a_test = |meta: &Meta| {
        let name = meta.path().segments.last();
        name.is_some_and(|name| TEST_ATTRIBUTES.iter().any(|known| name.ident == known))
    };
    if attribute.path().is_ident("cfg_attr") {
        arguments(&attribute.meta).iter().skip(1).any(names_a_test)
    } else {
        names_a_test(&attribute.meta)
    }
}

/// Whether the attribute keeps its item out of every build but that of tests.
pub fn is_for_tests_only(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && arguments(&attribute.meta).iter().any(holds_only_in_tests)
}

/// Whether the attribute is a `cfg` whose effect depends on whether tests are built.
pub fn depends_on_tests(attribute: &Attribute) -> bool {
    fn mentions_tests(meta: &Meta) -> bool {
        meta.path().is_ident("test") || arguments(meta).iter().any(mentions_tests)
    }
    attribute.path().is_ident("cfg") && mentions_tests(&attribute.meta)
}

/// A condition that never holds, such as `any()`, counts too.
fn holds_only_in_tests(condition: &Meta) -> bool {
    let name = condition.path().get_ident().map(ToString::to_string);
    match name.as_deref() {
        Some("test" | "doctest") => true,
        Some("all") => arguments(condition).iter().any(holds_only_in_tests),
        Some("any") => arguments(condition).iter().all(holds_only_in_tests),
        _ => false,
    }
}

fn arguments(meta: &Meta) -> Vec<Meta> {
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let arguments = meta
        .require_list()
        .and_then(|list| list.parse_args_with(parser));
    arguments.into_iter().flatten().collect()
}
