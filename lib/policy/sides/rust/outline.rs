//! A Rust file as a tree of items, from which its exact text can be put together again.

use super::super::layout;

/// The key of a comment that stands apart from any item.
pub const COMMENT: &str = "//";
/// The key of the `//!` comment of a file or module.
pub const MODULE_DOCS: &str = "//!";

#[derive(Clone, Default)]
pub struct Item {
    /// What tells it from its siblings, such as `fn total` or `impl Display for Cart`.
    pub key: String,
    /// It is on the test side.
    pub is_test: bool,
    /// It is a test function, or a macro call that makes some.
    pub is_test_case: bool,
    /// The white space between it and the item before.
    pub gap: String,
    /// Its text with its comments. If it has a `body`, this ends with the opening brace.
    pub text: String,
    /// The tokens of `text`, which are the same however that is formatted.
    pub tokens: String,
    /// The items in a module, an `impl` or a trait.
    pub body: Option<Body>,
    /// What follows the `body`.
    pub closing: String,
}

/// The items of a file, or those between a pair of braces.
#[derive(Clone, Default)]
pub struct Body {
    /// The white space before the first item.
    pub opening: String,
    pub items: Vec<Item>,
    /// The white space after the last item.
    pub closing: String,
}

impl Item {
    pub fn children(&self) -> &[Item] {
        self.body.as_ref().map_or(&[], |body| &body.items)
    }

    pub fn holds_test_cases(&self) -> bool {
        self.is_test_case || self.children().iter().any(Item::holds_test_cases)
    }

    pub fn is_import(&self) -> bool {
        self.key.starts_with("use ")
    }

    /// Returns the module's name, if this declares one whose items are in another file.
    pub fn declared_module(&self) -> Option<&str> {
        self.key
            .strip_prefix("mod ")
            .filter(|_| self.body.is_none())
    }

    /// Returns its tokens with those of all that it holds.
    pub fn all_tokens(&self) -> String {
        let mut tokens = self.tokens.clone();
        for child in self.children().iter().filter(|child| child.key != COMMENT) {
            tokens.push_str(&format!("({})", child.all_tokens()));
        }
        tokens
    }

    pub fn whole_text(&self) -> String {
        let body = self.body.as_ref().map(Body::text).unwrap_or_default();
        format!("{}{body}{}", self.text, self.closing)
    }

    pub fn indent(&self) -> &str {
        layout::last_line(&self.gap)
    }

    /// Returns a copy that suits a place with this indentation and these line ends.
    pub fn fitted(&self, indent: &str, line_end: &str) -> Item {
        let mut copy = self.clone();
        copy.shift(self.indent(), indent, line_end);
        copy
    }

    fn shift(&mut self, from: &str, to: &str, line_end: &str) {
        let shifted = |text: &str| layout::shifted(text, from, to, line_end);
        // Indenting a string of several lines would change its value.
        self.text = if self.tokens.contains('\n') {
            layout::with_line_ends(&self.text, line_end)
        } else {
            shifted(&self.text)
        };
        self.gap = shifted(&self.gap);
        if let Some(body) = &mut self.body {
            body.opening = shifted(&body.opening);
            body.closing = shifted(&body.closing);
            for child in &mut body.items {
                child.shift(from, to, line_end);
            }
        }
    }
}

impl Body {
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (index, item) in self.items.iter().enumerate() {
            text.push_str(if index == 0 { &self.opening } else { &item.gap });
            text.push_str(&item.whole_text());
        }
        text + &self.closing
    }

    /// Returns the items that are not inside a test item, each with the keys that lead to it.
    pub fn items_by_path(&self) -> Vec<(String, &Item)> {
        let mut found = Vec::new();
        for item in &self.items {
            found.push((item.key.clone(), item));
            if let Some(body) = item.body.as_ref().filter(|_| !item.is_test) {
                let inner = body.items_by_path().into_iter();
                found.extend(inner.map(|(path, child)| (format!("{}/{path}", item.key), child)));
            }
        }
        found
    }

    pub fn find(&self, key: &str) -> Option<&Item> {
        self.items.iter().find(|item| item.key == key)
    }
}
