//! Gets a document's bytes from a file, a URL or stdin, and finds a file name for them.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use super::{MAX_BYTES, Refusal, Size, read_limited};
use crate::folders;
use crate::text::re;

/// The source that stands for stdin.
pub(in crate::authoring) const STDIN: &str = "-";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(20);
/// The name of a document that has none of its own.
const DEFAULT_NAME: &str = "requirements";

/// Matches an address such as `https://example.com/prd.md`.
const URL: &str = r"(?i)^https?://\S+$";
/// Matches a media type that cannot be a document, such as `image/png`.
const NOT_TEXT: &str = "^(?:image|audio|video|font)/";
/// Matches a name that is safe for a file, such as `shop-v2.md`.
const SAFE_NAME: &str = r"^\w[\w.-]{0,80}$";

/// A document's bytes, and a file name for them.
pub(super) struct Fetched {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
}

/// Returns whether `source` is an address on the web.
pub(in crate::authoring) fn is_url(source: &str) -> bool {
    re!(URL).is_match(source)
}

/// Reads all of `source`, which is a path, a URL, or [`STDIN`].
pub(super) fn fetch(source: &str) -> Result<Fetched, Refusal> {
    if source == STDIN {
        return Ok(Fetched {
            name: format!("{DEFAULT_NAME}.md"),
            bytes: read_limited(io::stdin(), Size::AsStored)?,
        });
    }
    if is_url(source) {
        return download(source);
    }
    let file = File::open(source).map_err(|error| Refusal::new(error, "check the path"))?;
    Ok(Fetched {
        name: folders::name_of(Path::new(source)),
        bytes: read_limited(file, Size::AsStored)?,
    })
}

fn download(url: &str) -> Result<Fetched, Refusal> {
    let response = http_client().get(url).call().map_err(|error| {
        let hint = "check the address, or download the document and import the file";
        Refusal::new(error, hint)
    })?;
    let body = response.into_body();
    if body.content_length().unwrap_or(0) > MAX_BYTES {
        return Err(Refusal::too_large(Size::AsStored));
    }
    let media_type = body.mime_type().unwrap_or("text/plain").to_lowercase();
    if re!(NOT_TEXT).is_match(&media_type) {
        let cause = format!("it is {media_type}, not text");
        return Err(Refusal::wrong_format(cause));
    }
    Ok(Fetched {
        name: file_name(url, &media_type),
        bytes: read_limited(body.into_reader(), Size::AsStored)?,
    })
}

fn http_client() -> ureq::Agent {
    crate::http::client()
        .timeout_global(Some(DOWNLOAD_TIMEOUT))
        .timeout_recv_response(Some(DOWNLOAD_TIMEOUT))
        .build()
        .new_agent()
}

/// Names a download after its URL. A web page's name gets `.html`, by which it is converted.
fn file_name(url: &str, media_type: &str) -> String {
    let name = match last_segment(url) {
        Some(segment) if re!(SAFE_NAME).is_match(segment) => segment,
        _ => DEFAULT_NAME,
    };
    if media_type.contains("html") && !name.contains(".htm") {
        format!("{name}.html")
    } else {
        name.into()
    }
}

/// Returns the last part of a URL's path: `prd` for `https://example.com/docs/prd/?page=2`.
fn last_segment(url: &str) -> Option<&str> {
    let without_query = url.split(['?', '#']).next()?;
    let (_scheme, host_and_path) = without_query.split_once("://")?;
    let (_host, path) = host_and_path.split_once('/')?;
    path.trim_end_matches('/').rsplit('/').next()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::file_name;

    #[rstest]
    #[case::a_file("https://example.com/docs/prd.md?raw=1", "text/plain", "prd.md")]
    #[case::a_page("https://example.com/docs/prd/", "text/html", "prd.html")]
    #[case::no_path("https://example.com", "text/plain", "requirements")]
    #[case::an_unsafe_name("https://example.com/..", "text/plain", "requirements")]
    fn a_download_is_named_by_its_url(#[case] url: &str, #[case] kind: &str, #[case] name: &str) {
        assert_eq!(file_name(url, kind), name);
    }
}
