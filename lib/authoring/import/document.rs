//! Gets a requirements document from a file, a URL or stdin, and extracts its text.

use std::io::{Cursor, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{docx, outline};
use crate::error::problem;
use crate::text::{self, re};

const MAX_BYTES: u64 = 50 << 20;
const FETCH_LIMIT: Duration = Duration::from_secs(20);

pub struct Document {
    /// A file name for it.
    pub name: String,
    pub bytes: Vec<u8>,
    pub text: String,
}

/// Why a document is refused, and the remedy.
type Refusal = (String, &'static str);

const AS_TEXT: &str = "save it as Markdown, text, docx or a PDF with text in it";

pub fn is_url(source: &str) -> bool {
    re!(r"(?i)^https?://\S+$").is_match(source)
}

pub fn read(source: &str) -> Result<Document> {
    let document = fetch(source).and_then(|(name, bytes)| {
        let text = extract(&name, &bytes)?;
        if text.chars().any(char::is_alphanumeric) {
            Ok(Document { name, bytes, text })
        } else {
            Err((
                "it is empty".into(),
                "give a document that says what to build",
            ))
        }
    });
    document.map_err(|(cause, hint)| {
        problem(
            format!(
                "cannot import {}: {}",
                text::line(source, 200),
                text::line(&cause, 300)
            ),
            hint,
        )
    })
}

fn too_large(how: &str) -> Refusal {
    (
        format!("it is larger than 50 MB{how}"),
        "import the part that holds the requirements",
    )
}

fn bounded(reader: impl Read, how: &str) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| {
            (
                error.to_string(),
                "check that it is a whole file, and can be read",
            )
        })?;
    if bytes.len() as u64 > MAX_BYTES {
        Err(too_large(how))
    } else {
        Ok(bytes)
    }
}

fn fetch(source: &str) -> Result<(String, Vec<u8>), Refusal> {
    if source == "-" {
        return Ok(("requirements.md".into(), bounded(std::io::stdin(), "")?));
    }
    if !is_url(source) {
        let file =
            std::fs::File::open(source).map_err(|error| (error.to_string(), "check the path"))?;
        return Ok((
            Path::new(source)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            bounded(file, "")?,
        ));
    }
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which is not worth building AWS-LC for"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = ureq::Agent::config_builder()
        .timeout_global(Some(FETCH_LIMIT))
        .timeout_recv_response(Some(FETCH_LIMIT))
        .build()
        .new_agent();
    let body = agent
        .get(source)
        .call()
        .map_err(|error| {
            (
                error.to_string(),
                "check the address, or download the document and import the file",
            )
        })?
        .into_body();
    let kind = body.mime_type().unwrap_or("text/plain").to_lowercase();
    if body
        .content_length()
        .is_some_and(|length| length > MAX_BYTES)
    {
        return Err(too_large(""));
    }
    if re!("^(?:image|audio|video|font)/").is_match(&kind) {
        return Err((format!("it is {kind}, not text"), AS_TEXT));
    }
    let last = source
        .split(['?', '#'])
        .next()
        .unwrap_or_default()
        .splitn(4, '/')
        .nth(3)
        .and_then(|path| path.trim_end_matches('/').rsplit('/').next());
    let name = last
        .filter(|name| re!(r"^\w[\w.-]{0,80}$").is_match(name))
        .unwrap_or("requirements");
    Ok((
        if kind.contains("html") && !name.contains(".htm") {
            format!("{name}.html")
        } else {
            name.into()
        },
        bounded(body.into_reader(), "")?,
    ))
}

fn extract(name: &str, bytes: &[u8]) -> Result<String, Refusal> {
    if bytes.starts_with(b"%PDF-") {
        return pdf(bytes);
    }
    if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        return Err((
            "it is an old Word .doc, or an encrypted Office file".into(),
            "save it as .docx, without a password",
        ));
    }
    if bytes.starts_with(b"PK\x03\x04") {
        let damaged = |error: &dyn std::fmt::Display| {
            (
                format!("it is no Word document, or a damaged one: {error}"),
                AS_TEXT,
            )
        };
        let mut archive =
            zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
        if archive
            .decompressed_size()
            .is_some_and(|size| size > MAX_BYTES.into())
        {
            return Err(too_large(" unpacked"));
        }
        let xml = bounded(
            archive
                .by_name("word/document.xml")
                .map_err(|error| damaged(&error))?,
            " unpacked",
        )?;
        return docx::markdown(&text::decode(&xml)).map_err(|error| damaged(&error));
    }
    let (text, name) = (text::decode(bytes), name.to_lowercase());
    if text.contains('\0')
        || text.starts_with(r"{\rtf")
        || name.ends_with(".pdf")
        || name.ends_with(".docx")
    {
        Err((
            "it is not text, or not the kind of file that its name says".into(),
            AS_TEXT,
        ))
    } else if name.contains(".htm") {
        let converter = htmd::HtmlToMarkdown::builder()
            .skip_tags(vec!["script", "style", "head", "nav", "noscript"])
            .build();
        converter
            .convert(&text)
            .map_err(|error| (error.to_string(), AS_TEXT))
    } else {
        match serde_json::from_str::<outline::Json>(&text) {
            Ok(json) => Ok(json.markdown()),
            Err(error) if name.ends_with(".json") => {
                Err((format!("it is not valid JSON: {error}"), "mend it"))
            }
            Err(_) => Ok(text),
        }
    }
}

fn pdf(bytes: &[u8]) -> Result<String, Refusal> {
    // The PDF reader unpacks streams without a bound, so they are measured first.
    let mut unpacked = 0;
    for start in regex::bytes::Regex::new(r"(?-u)>>\s*stream\r?\n")
        .into_iter()
        .flat_map(|opening| {
            opening
                .find_iter(bytes)
                .map(|found| found.end())
                .collect::<Vec<_>>()
        })
    {
        let mut stream = flate2::bufread::ZlibDecoder::new(&bytes[start..]).take(MAX_BYTES + 1);
        unpacked += std::io::copy(&mut stream, &mut std::io::sink()).unwrap_or(0);
        if unpacked > MAX_BYTES {
            return Err(too_large(" unpacked"));
        }
    }
    // It also panics on odd files.
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let read = std::panic::catch_unwind(|| pdf_extract::extract_text_from_mem(bytes));
    std::panic::set_hook(hook);
    match read {
        Ok(Ok(text)) if text.chars().any(char::is_alphanumeric) => Ok(text),
        _ if bytes.windows(8).any(|window| window == b"/Encrypt") => Err((
            "the PDF is encrypted".into(),
            "save a copy without the password",
        )),
        Ok(Ok(_)) => Err((
            "the PDF has no text: it seems to be scanned".into(),
            "run it through OCR first, for instance with ocrmypdf",
        )),
        _ => Err((
            "the PDF is damaged, or in a form that Ralph cannot read".into(),
            AS_TEXT,
        )),
    }
}
