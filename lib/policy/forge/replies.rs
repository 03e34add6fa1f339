//! Finds the worker's replies to a review in its final message.

use crate::text::re;

/// What starts a reply, such as `REPLY 2:`. The group is the number of the comment.
const REPLY: &str = r"(?m)^[-*> \t]*REPLY #?([0-9]+)[*]*:[*]*";

/// Returns the reply to the comment with this number, which runs up to the next reply. If the
/// worker has written none, the rest of its message stands in.
pub fn reply_to(number: usize, message: &str) -> &str {
    let end_after = |start| {
        re!(REPLY)
            .find_at(message, start)
            .map_or(message.len(), |next| next.start())
    };
    let mut marks = re!(REPLY).captures_iter(message);
    let own = marks.find(|mark| mark[1].parse() == Ok(number));
    let start = own.map_or(0, |mark| mark.get_match().end());
    message[start..end_after(start)].trim()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::several_lines(1, "Two things:\n- a\n- b")]
    #[case::in_bold(2, "No")]
    #[case::missing(3, "Done")]
    fn a_reply_runs_up_to_the_next(#[case] number: usize, #[case] expected: &str) {
        let message = "Done\nREPLY 1: Two things:\n- a\n- b\n- **REPLY 2:** No\n";
        assert_eq!(reply_to(number, message), expected);
    }
}
