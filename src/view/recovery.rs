//! What a command says when it has found the files of a trial still swapped.

use ralph::error::explain;
use ralph::text::count;
use ralph::workspace::swap::Recovered;

use crate::view::console::remark;
use crate::view::lines::Line;

/// Says that the files are back, and what became of those that were changed meanwhile.
pub fn restored(recovered: &Recovered) {
    let files = count(recovered.files, "file");
    let root = recovered.root.display();
    let text = format!("{files} in {root}, which an interrupted trial had swapped");
    remark(&Line::caution("Restored", text));
    for path in &recovered.outcome.merged {
        let text = format!("{path} was changed meanwhile, and keeps that change");
        remark(&Line::caution("Merged", text));
    }
    for conflict in &recovered.outcome.conflicts {
        let path = &conflict.path;
        let kept_as = &conflict.kept_as;
        let text = format!("{path} was changed meanwhile; that version is in {kept_as}");
        remark(&Line::caution("Conflict", text));
    }
}

/// Says why the files are not back.
pub fn failed(error: &anyhow::Error) {
    let (cause, hint) = explain(error);
    remark(&Line::bad("Warning", cause));
    if let Some(hint) = hint {
        remark(&Line::caution("Next", hint));
    }
}
