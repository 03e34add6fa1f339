//! What a folder holds before a plan is made for it, and where the request goes in it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::authoring::planner::Request;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::text::re;
use crate::{files, folders, text};

/// A longer request gets a file of its own, and is not repeated in the plan.
const MAX_QUOTED_BYTES: usize = 900;
/// Matches a blank of the template: `[[WRITE: what to build]]`.
pub(super) const BLANK: &str = r"(?s)\[\[WRITE:.*?\]\]";

/// How much of a project there is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    EmptyFolder,
    /// There are files, but no prompt.
    NotEnabled,
    /// The prompt still has the template's blank for its goal.
    BlankPrompt,
    Ready,
}

/// The file in which the worker finds the whole request.
pub(super) struct RequestFile {
    pub path: String,
    /// What to write there. It is `None` if the project has the file already.
    pub text: Option<String>,
}

/// Looks at a folder. `source` is the request as it was typed, which may name a file there.
pub(super) fn start_of(layout: &Layout, settings: &Settings, source: &str) -> Result<Start> {
    // A plan that is worked where it lies needs no prompt.
    if settings.plan.is_some() {
        return Ok(Start::Ready);
    }
    let path = layout.root.join(layout.prompt_in_use(settings));
    if path.exists() || settings.prompt.is_some() {
        if !re!(BLANK).is_match(&layout.read_prompt(settings)?) {
            return Ok(Start::Ready);
        }
        files::check_lossless(&path)?;
        return Ok(Start::BlankPrompt);
    }
    // The document that says what to build does not make a folder a project.
    let document = Path::new(source).canonicalize().ok();
    let mut entries = visible_entries(&layout.root);
    let has_files = entries.any(|entry| Some(entry) != document);
    if has_files || layout.own("").exists() {
        Ok(Start::NotEnabled)
    } else {
        Ok(Start::EmptyFolder)
    }
}

/// Returns whether a folder holds nothing but hidden files, such as `.DS_Store`.
pub fn is_empty_folder(folder: &Path) -> bool {
    visible_entries(folder).next().is_none()
}

fn visible_entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folders::children(folder).into_iter();
    entries.filter(|entry| !folders::name_of(entry).starts_with('.'))
}

/// Chooses where the worker finds a request that the plan cannot quote.
pub(super) fn request_file(
    layout: &Layout,
    source: &str,
    request: &Request,
) -> Option<RequestFile> {
    let name = match &request.document {
        Some(name) => name.as_str(),
        None if request.text.len() > MAX_QUOTED_BYTES => "request",
        None => return None,
    };
    if let Ok(path) = Path::new(source).canonicalize()
        && path.starts_with(&layout.root)
        && files::read(&path).is_ok_and(|text| text.as_ref() == Some(&request.text))
    {
        let path = layout.relative(&path);
        return Some(RequestFile { path, text: None });
    }
    let stem = Path::new(name).file_stem().unwrap_or_default();
    let name = format!("specs/{}.md", text::slug(&stem.to_string_lossy()));
    Some(RequestFile {
        path: layout.relative(&files::unused(layout.own(&name))),
        text: Some(request.text.clone()),
    })
}
