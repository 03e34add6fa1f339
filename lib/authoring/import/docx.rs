//! The body of a Word document, as Markdown.

use roxmltree::{Document, Node};

fn is(node: &Node, name: &str) -> bool {
    node.tag_name().name() == name
}

/// The `val` of a paragraph's property.
fn property<'a>(paragraph: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let property = paragraph
        .children()
        .find(|node| is(node, "pPr"))?
        .descendants()
        .find(|node| is(node, name))?;
    property
        .attributes()
        .find(|attribute| attribute.name() == "val")
        .map(|attribute| attribute.value())
}

fn words(node: Node) -> String {
    let pieces = node
        .descendants()
        .filter_map(|node| match node.tag_name().name() {
            "t" => node.text(),
            "tab" | "br" | "cr" | "p" => Some(" "),
            "noBreakHyphen" => Some("-"),
            _ => None,
        });
    pieces.collect::<String>().trim().into()
}

fn paragraph(node: Node) -> String {
    let (text, style) = (
        words(node),
        property(node, "pStyle").unwrap_or_default().to_lowercase(),
    );
    let styled_depth = style
        .chars()
        .last()
        .and_then(|digit| digit.to_digit(10))
        .map(|depth| depth as usize);
    if text.is_empty() {
        String::new()
    } else if style.starts_with("heading") || style == "title" {
        format!(
            "\n{} {text}\n\n",
            "#".repeat(styled_depth.unwrap_or(1).clamp(1, 6))
        )
    } else if property(node, "numId").is_some_and(|list| list != "0")
        || style.starts_with("listbullet")
        || style.starts_with("listnumber")
    {
        let depth = property(node, "ilvl")
            .and_then(|level| level.parse().ok())
            .unwrap_or(styled_depth.unwrap_or(1).saturating_sub(1));
        format!("{}- {text}\n", "  ".repeat(depth.min(8)))
    } else {
        format!("\n{text}\n\n")
    }
}

pub fn markdown(xml: &str) -> Result<String, roxmltree::Error> {
    let document = Document::parse(xml)?;
    let outermost = |node: &Node| {
        !node
            .ancestors()
            .skip(1)
            .any(|above| is(&above, "tr") || is(&above, "p"))
    };
    let blocks = document
        .descendants()
        .filter(|node| is(node, "p") || is(node, "tr"))
        .filter(outermost)
        .map(|node| match is(&node, "tr") {
            true => format!(
                "| {} |\n",
                node.children()
                    .filter(|cell| is(cell, "tc"))
                    .map(words)
                    .collect::<Vec<_>>()
                    .join(" | ")
            ),
            false => paragraph(node),
        });
    Ok(blocks
        .collect::<String>()
        .replace("\n\n\n", "\n\n")
        .trim_start()
        .into())
}
