//! Builds the smallest Word and PDF documents that an import can read.

use std::io::{Cursor, Write};

use indoc::formatdoc;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const WORD_NAMESPACE: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

/// Builds a `.docx` file. Each paragraph is a style, such as `ListBullet`, and a text.
pub fn docx(paragraphs: &[(&str, &str)]) -> Vec<u8> {
    let mut body = String::new();
    for (style, text) in paragraphs {
        let properties = format!(r#"<w:pPr><w:pStyle w:val="{style}"/></w:pPr>"#);
        body += &format!("<w:p>{properties}<w:r><w:t>{text}</w:t></w:r></w:p>");
    }
    let document =
        format!(r#"<w:document xmlns:w="{WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>"#);

    let fastest = SimpleFileOptions::default().compression_level(Some(1));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("word/document.xml", fastest).unwrap();
    zip.write_all(document.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

/// Builds a PDF file. Each page is given as its lines, and `trailer` holds any further entries for
/// the trailer's dictionary.
pub fn pdf(pages: &[Vec<String>], trailer: &str) -> Vec<u8> {
    let objects = pdf_objects(pages);
    let mut body = String::from("%PDF-1.4\n");
    let mut offsets = String::from("0000000000 65535 f \n");
    for (number, object) in (1..).zip(&objects) {
        offsets += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }

    let size = objects.len() + 1;
    let table_offset = body.len();
    let file = formatdoc! {"
        {body}xref
        0 {size}
        {offsets}trailer
        <</Size {size}/Root 1 0 R{trailer}>>
        startxref
        {table_offset}
        %%EOF
    "};
    file.into_bytes()
}

/// Returns the objects of a PDF file, which are numbered from 1: the catalogue, the list of pages,
/// the font, and then each page followed by its contents.
fn pdf_objects(pages: &[Vec<String>]) -> Vec<String> {
    const FIRST_PAGE: usize = 4;

    let mut references = String::new();
    let mut page_objects = Vec::new();
    for lines in pages {
        let page = FIRST_PAGE + page_objects.len();
        let contents = page + 1;
        references += &format!("{page} 0 R ");
        page_objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]\
             /Resources<</Font<</F1 3 0 R>>>>/Contents {contents} 0 R>>"
        ));
        page_objects.push(pdf_text_stream(lines));
    }

    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{references}]/Count {}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    objects.extend(page_objects);
    objects
}

/// Returns a stream that draws the lines one under another, from the top of the page.
fn pdf_text_stream(lines: &[String]) -> String {
    let mut stream = String::from("BT /F1 11 Tf 50 790 Td ");
    for line in lines {
        stream += &format!("({line}) Tj 0 -16 Td ");
    }
    stream += " ET";
    format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len())
}
