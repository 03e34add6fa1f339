//! A value as a person wrote it, before anything has decided what it means.

use std::fmt;

/// The value of a flag, an environment variable, or a key in a TOML or YAML file.
///
/// Every source gives this one form, so each kind of value needs only one parser.
#[derive(Clone, Debug, PartialEq)]
pub enum Raw {
    Text(String),
    List(Vec<String>),
}

impl fmt::Display for Raw {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::List(items) => out.write_str(&items.join(", ")),
        }
    }
}
