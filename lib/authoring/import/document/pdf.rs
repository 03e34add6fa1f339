//! Extracts the text of a PDF.

use std::io::{self, Read};
use std::panic::{self, UnwindSafe};

use flate2::bufread::ZlibDecoder;
use regex::bytes::Regex;

use super::{MAX_BYTES, Refusal, Size, has_words};

/// Matches `>> stream` and its line break, after which a stream's data begins.
const STREAM_START: &str = r"(?-u)>>\s*stream\r?\n";
/// The key that the trailer of an encrypted PDF has.
const ENCRYPTION_KEY: &[u8] = b"/Encrypt";

/// Returns the text of all pages.
pub(super) fn extract_text(bytes: &[u8]) -> Result<String, Refusal> {
    check_unpacked_size(bytes)?;
    // The PDF reader panics on some odd files.
    let text = without_panic(|| pdf_extract::extract_text_from_mem(bytes).ok());
    match text {
        Some(text) if has_words(&text) => Ok(text),
        _ if is_encrypted(bytes) => Err(Refusal::new(
            "the PDF is encrypted",
            "save a copy without the password",
        )),
        Some(_) => Err(Refusal::new(
            "the PDF has no text: it seems to be scanned",
            "run it through OCR first, for instance with ocrmypdf",
        )),
        None => Err(Refusal::wrong_format(
            "the PDF is damaged, or in a form that Ralph cannot read",
        )),
    }
}

/// Measures the file's streams, since the PDF reader would unpack them without a bound.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), Refusal> {
    let stream_start = Regex::new(STREAM_START).expect("a literal pattern");
    let mut unpacked = 0;
    for start in stream_start.find_iter(bytes) {
        let mut stream = ZlibDecoder::new(&bytes[start.end()..]).take(MAX_BYTES + 1);
        // A stream that is not compressed gives an error, and cannot grow.
        unpacked += io::copy(&mut stream, &mut io::sink()).unwrap_or(0);
        if unpacked > MAX_BYTES {
            return Err(Refusal::too_large(Size::Unpacked));
        }
    }
    Ok(())
}

/// Runs `read`. If it panics, nothing is printed, and the result is `None`.
fn without_panic<T>(read: impl FnOnce() -> Option<T> + UnwindSafe) -> Option<T> {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(read);
    panic::set_hook(usual_hook);
    result.unwrap_or(None)
}

fn is_encrypted(bytes: &[u8]) -> bool {
    bytes
        .windows(ENCRYPTION_KEY.len())
        .any(|window| window == ENCRYPTION_KEY)
}
