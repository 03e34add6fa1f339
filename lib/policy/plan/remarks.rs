//! What there is to say about a plan's file, besides its items.

use serde::Serialize;

/// Something that keeps a plan from being read in full. Its text is for the owner and the worker.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct Fault {
    pub line: usize,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("this code fence is never closed, and hides the items after it")]
    OpenFence,
    #[error("this comment is never closed, and hides the items after it")]
    OpenComment,
    #[error("there is an open box here, in a place where it makes no item")]
    StrayBox,
    #[error("this is not valid JSON ({0})")]
    NotJson(String),
    #[error("there is no list of stories or tasks")]
    NoList,
    #[error("this entry is no object with a title")]
    NoTitle,
    #[error("`{0}` is not a list")]
    NotAList(String),
    #[error("these subtasks lie too deep within others")]
    TooDeep,
    #[error("this item depends on `{0}`, and there is no such item")]
    UnknownDependency(String),
    #[error("this item depends on itself, by way of its dependencies")]
    Cycle,
}

impl FaultKind {
    pub(super) fn at(self, line: usize) -> Fault {
        Fault { line, kind: self }
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::OpenFence => "add the closing fence",
            Self::OpenComment => "close it with `-->`",
            Self::StrayBox => "write the line as `- [ ] text`, or put the box in backticks",
            Self::NotJson(_) => "mend it; JSON allows no comments, and no comma after a last value",
            Self::NoList => {
                "Ralph reads `userStories` with `passes`, and `tasks` with `status`; \
                 `ralph plan FILE` makes a plan of any other document"
            }
            Self::NoTitle => r#"write it as {"id": …, "title": …}"#,
            Self::NotAList(_) => "put its entries in [ and ]",
            Self::TooDeep => "make them tasks of their own",
            Self::UnknownDependency(_) => "correct the id, or remove it",
            Self::Cycle => "remove one of those dependencies",
        }
    }
}

/// A line that looks like an item, and is none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Uncounted {
    pub line: usize,
    pub text: String,
    pub why: WhyUncounted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WhyUncounted {
    InCode,
    InAComment,
    /// It explains a mark, or is a note.
    Note,
    /// Its box has no text.
    NoText,
    /// It is a line of a list, with a tag or a word such as `TODO` in place of a box.
    NoBox,
}
