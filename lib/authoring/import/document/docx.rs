//! Turns the body of a Word document into Markdown.
//!
//! A docx file is a zip archive. In its XML, `p` is a paragraph, `t` a piece of text, `tr` a row
//! of a table, and `tc` a cell.

use std::fmt::Display;
use std::io::Cursor;

use roxmltree::{Document, Node};
use zip::ZipArchive;

use super::{MAX_BYTES, Refusal, Size, read_limited};
use crate::text;

/// The file in the archive that holds the body.
const BODY: &str = "word/document.xml";
const MAX_HEADING_LEVEL: usize = 6;
const MAX_LIST_DEPTH: usize = 8;

/// Returns the headings, lists, tables and prose of a docx file, as Markdown.
pub(super) fn extract_text(bytes: &[u8]) -> Result<String, Refusal> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.decompressed_size().unwrap_or(0) > u128::from(MAX_BYTES) {
        return Err(Refusal::too_large(Size::Unpacked));
    }
    let body = archive.by_name(BODY).map_err(damaged)?;
    let xml = text::decode(&read_limited(body, Size::Unpacked)?);
    to_markdown(&xml).map_err(damaged)
}

fn damaged(error: impl Display) -> Refusal {
    Refusal::wrong_format(format!("it is no Word document, or a damaged one: {error}"))
}

fn to_markdown(xml: &str) -> Result<String, roxmltree::Error> {
    let document = Document::parse(xml)?;
    let mut markdown = String::new();
    for block in document.descendants().filter(is_outermost_block) {
        if has_tag(&block, "tr") {
            markdown.push_str(&table_row(block));
        } else {
            markdown.push_str(&paragraph(block));
        }
    }
    Ok(markdown.replace("\n\n\n", "\n\n").trim_start().into())
}

/// Returns whether this is a paragraph or a table's row that is not inside another.
fn is_outermost_block(node: &Node) -> bool {
    let is_block = |node: Node| has_tag(&node, "p") || has_tag(&node, "tr");
    // The first of a node's ancestors is the node itself.
    is_block(*node) && !node.ancestors().skip(1).any(is_block)
}

fn table_row(row: Node) -> String {
    let cells: Vec<String> = row
        .children()
        .filter(|child| has_tag(child, "tc"))
        .map(text_of)
        .collect();
    format!("| {} |\n", cells.join(" | "))
}

fn paragraph(node: Node) -> String {
    let text = text_of(node);
    if text.is_empty() {
        return String::new();
    }
    let style = property(node, "pStyle").unwrap_or_default().to_lowercase();
    if style.starts_with("heading") || style == "title" {
        let marks = "#".repeat(style_level(&style).clamp(1, MAX_HEADING_LEVEL));
        return format!("\n{marks} {text}\n\n");
    }
    match list_depth(node, &style) {
        Some(depth) => format!("{}- {text}\n", "  ".repeat(depth.min(MAX_LIST_DEPTH))),
        None => format!("\n{text}\n\n"),
    }
}

/// Returns how deep in a list a paragraph is, from 0, or `None` if it is in no list.
fn list_depth(paragraph: Node, style: &str) -> Option<usize> {
    // The numbering with the id 0 stands for none.
    let is_numbered = property(paragraph, "numId").is_some_and(|id| id != "0");
    let has_list_style = style.starts_with("listbullet") || style.starts_with("listnumber");
    if !is_numbered && !has_list_style {
        return None;
    }
    let stated = property(paragraph, "ilvl").and_then(|depth| depth.parse().ok());
    Some(stated.unwrap_or(style_level(style).saturating_sub(1)))
}

/// Returns the digit that ends a style such as `heading2`, or else 1.
fn style_level(style: &str) -> usize {
    let digit = style.chars().last().and_then(|last| last.to_digit(10));
    digit.unwrap_or(1) as usize
}

/// Returns the value of one of a paragraph's properties.
fn property<'a>(paragraph: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let properties = paragraph.children().find(|node| has_tag(node, "pPr"))?;
    let property = properties.descendants().find(|node| has_tag(node, name))?;
    let mut attributes = property.attributes();
    let value = attributes.find(|attribute| attribute.name() == "val")?;
    Some(value.value())
}

/// Returns all the text inside a node, on one line.
fn text_of(node: Node) -> String {
    let mut text = String::new();
    for inner in node.descendants() {
        match inner.tag_name().name() {
            "t" => text.push_str(inner.text().unwrap_or_default()),
            "tab" | "br" | "cr" | "p" => text.push(' '),
            "noBreakHyphen" => text.push('-'),
            _ => {}
        }
    }
    text.trim().into()
}

/// Compares the name of a node's tag, whatever its namespace.
fn has_tag(node: &Node, name: &str) -> bool {
    node.tag_name().name() == name
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::to_markdown;

    #[rstest]
    #[case::prose("", "Cart\n\n")]
    #[case::a_title(r#"<pStyle val="Title"/>"#, "# Cart\n\n")]
    #[case::a_heading(r#"<pStyle val="Heading2"/>"#, "## Cart\n\n")]
    #[case::a_list_by_its_style(r#"<pStyle val="ListBullet"/>"#, "- Cart\n")]
    #[case::a_list_by_its_numbering(r#"<numPr><numId val="3"/></numPr>"#, "- Cart\n")]
    #[case::numbering_turned_off(r#"<numPr><numId val="0"/></numPr>"#, "Cart\n\n")]
    fn a_paragraph_goes_by_its_properties(#[case] properties: &str, #[case] markdown: &str) {
        let xml = format!("<body><p><pPr>{properties}</pPr><t>Cart</t></p></body>");
        assert_eq!(to_markdown(&xml).unwrap(), markdown);
    }

    #[test]
    fn the_paragraphs_in_a_table_stay_in_their_cells() {
        let xml = "\
<tr>
  <tc><p><t>1</t></p></tc>
  <tc><p><t>Cart</t></p><p><t>and checkout</t></p></tc>
</tr>";
        assert_eq!(to_markdown(xml).unwrap(), "| 1 | Cart and checkout |\n");
    }
}
