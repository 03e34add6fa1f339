//! Reads the front matter of a letter or an answer.

use crate::project::settings::{Raw, value};
use crate::yaml::{self, Fault, Mapping};

/// The fields of a document's front matter.
pub(super) struct Fields<'a> {
    mapping: Mapping,
    source: &'a str,
}

impl Fields<'_> {
    /// Returns the field `key` as `parse` reads it, or the type's default if it is absent.
    pub(super) fn or_default<T: Default>(
        &self,
        key: &str,
        parse: impl Fn(&Raw) -> Result<T, String>,
    ) -> Result<T, Fault> {
        let parsed = self.mapping.get(self.source, key, parse)?;
        Ok(parsed.unwrap_or_default())
    }

    pub(super) fn text(&self, key: &str) -> Result<String, Fault> {
        self.or_default(key, value::text)
    }

    pub(super) fn switch(&self, key: &str) -> Result<bool, Fault> {
        self.or_default(key, value::switch)
    }
}

/// Splits a document into its fields and its body, and has `build` make a value of them.
///
/// The error is a clause about the document. Its line number counts from the top of the file.
pub(super) fn read<T>(
    document: &str,
    build: impl FnOnce(&Fields, &str) -> Result<T, Fault>,
) -> Result<T, String> {
    let Some((range, body)) = yaml::front_matter(document) else {
        return Err(
            "it has no front matter: its first lines must be `---`, its fields, and `---`".into(),
        );
    };
    let lines_above = document[..range.start].lines().count();
    let broken = |fault: Fault| {
        let line = lines_above + fault.line;
        format!("its front matter is broken at line {line}: {}", fault.what)
    };

    let source = &document[range];
    let mapping = yaml::parse::<Option<Mapping>>(source).map_err(broken)?;
    let fields = Fields {
        mapping: mapping.unwrap_or_default(),
        source,
    };
    build(&fields, body.trim()).map_err(broken)
}
