//! Gets a requirements document from a file, a URL or stdin, and extracts its text.

mod docx;
mod fetch;
mod json;
mod pdf;

use std::io::Read;

use anyhow::Result;

pub(in crate::authoring) use self::fetch::{STDIN, is_url};
use super::outline;
use crate::error::problem;
use crate::text;

/// The largest document that is read, and the most that one may unpack to.
const MAX_BYTES: u64 = 50 << 20;
const MAX_SOURCE_BYTES: usize = 200;
const MAX_CAUSE_BYTES: usize = 300;

/// The first bytes of each kind of file that is not plain text.
const PDF_SIGNATURE: &[u8] = b"%PDF-";
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
const OLD_OFFICE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0";
const RTF_SIGNATURE: &str = r"{\rtf";

/// The parts of a web page that say nothing about its subject.
const SKIPPED_HTML_TAGS: [&str; 5] = ["script", "style", "head", "nav", "noscript"];

/// A requirements document.
pub(in crate::authoring) struct Document {
    /// A file name for it.
    pub(in crate::authoring) name: String,
    /// The document as it came.
    pub(super) bytes: Vec<u8>,
    /// Its text: Markdown, if its format has headings and lists.
    pub(in crate::authoring) text: String,
}

/// Reads the document at `source`, which is a path, a URL, or [`STDIN`].
pub(in crate::authoring) fn read(source: &str) -> Result<Document> {
    fetch_and_extract(source).map_err(|refusal| {
        let source = text::line(source, MAX_SOURCE_BYTES);
        let cause = text::line(&refusal.cause, MAX_CAUSE_BYTES);
        problem(format!("cannot import {source}: {cause}"), refusal.hint)
    })
}

fn fetch_and_extract(source: &str) -> Result<Document, Refusal> {
    let fetch::Fetched { name, bytes } = fetch::fetch(source)?;
    let text = extract_text(&name, &bytes)?;
    if !has_words(&text) {
        let hint = "give a document that says what to build";
        return Err(Refusal::new("it is empty", hint));
    }
    Ok(Document { name, bytes, text })
}

/// Chooses a reader by the file's first bytes, since its name may mislead.
fn extract_text(name: &str, bytes: &[u8]) -> Result<String, Refusal> {
    if bytes.starts_with(PDF_SIGNATURE) {
        pdf::extract_text(bytes)
    } else if bytes.starts_with(ZIP_SIGNATURE) {
        docx::extract_text(bytes)
    } else if bytes.starts_with(OLD_OFFICE_SIGNATURE) {
        Err(Refusal::new(
            "it is an old Word .doc, or an encrypted Office file",
            "save it as .docx, without a password",
        ))
    } else {
        convert_text(&name.to_lowercase(), text::decode(bytes))
    }
}

/// Turns HTML and JSON into Markdown, and leaves a plan and any other text as it is.
fn convert_text(name: &str, text: String) -> Result<String, Refusal> {
    let is_not_text = text.contains('\0') || text.starts_with(RTF_SIGNATURE);
    let is_misnamed = name.ends_with(".pdf") || name.ends_with(".docx");
    if is_not_text || is_misnamed {
        let cause = "it is not text, or not the kind of file that its name says";
        return Err(Refusal::wrong_format(cause));
    }
    if name.contains(".htm") {
        let converter = htmd::HtmlToMarkdown::builder()
            .skip_tags(SKIPPED_HTML_TAGS.to_vec())
            .build();
        return converter.convert(&text).map_err(Refusal::wrong_format);
    }
    if let Some(plan) = outline::as_a_plan(&text) {
        // A plan stays in its own form. A fault in it may hide items.
        return match plan.fault {
            Some(fault) => Err(Refusal::new(&fault, fault.kind.remedy())),
            None => Ok(text),
        };
    }
    match json::to_markdown(&text) {
        Ok(markdown) => Ok(markdown),
        Err(error) if name.ends_with(".json") => {
            let cause = format!("it is not valid JSON: {error}");
            Err(Refusal::new(cause, "mend it"))
        }
        Err(_) => Ok(text),
    }
}

fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Why a document cannot be imported, and the remedy.
#[derive(Debug)]
struct Refusal {
    cause: String,
    hint: &'static str,
}

/// Which of a document's two sizes is measured.
#[derive(Clone, Copy)]
enum Size {
    AsStored,
    Unpacked,
}

impl Refusal {
    fn new(cause: impl ToString, hint: &'static str) -> Self {
        let cause = cause.to_string();
        Self { cause, hint }
    }

    fn wrong_format(cause: impl ToString) -> Self {
        let hint = "save it as Markdown, text, docx or a PDF with text in it";
        Self::new(cause, hint)
    }

    fn too_large(size: Size) -> Self {
        let cause = match size {
            Size::AsStored => "it is larger than 50 MB",
            Size::Unpacked => "it is larger than 50 MB unpacked",
        };
        Self::new(cause, "import the part that holds the requirements")
    }
}

/// Reads to the end, unless there is more than [`MAX_BYTES`].
fn read_limited(reader: impl Read, size: Size) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    if let Err(error) = reader.take(MAX_BYTES + 1).read_to_end(&mut bytes) {
        let hint = "check that it is a whole file, and can be read";
        return Err(Refusal::new(error, hint));
    }
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Refusal::too_large(size));
    }
    Ok(bytes)
}
