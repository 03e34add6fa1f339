//! The lines for a person's orders to a run, such as a message, a pause or a stop.

use ralph::policy::event::Event;
use ralph::text::count;

use super::Line;
use crate::view::words;

/// Returns the line for an order, or `None` if the event is of another kind.
pub fn of_order(event: &Event) -> Option<Line> {
    let line = match event {
        Event::MessageSent { text, .. } => Line::good("Message", words::excerpt(text)),
        Event::MessagesDelivered { ids } => {
            let messages = count(ids.len(), "message");
            Line::good("Delivered", format!("{messages} in the running call"))
        }
        Event::EffortSet { effort } => {
            Line::good("Effort", format!("{} from the next loop on", effort.name()))
        }
        Event::Paused => Line::caution(
            "Pausing",
            "after the running call; `ralph resume` carries on",
        ),
        Event::Resumed => Line::good("Resumed", "on request"),
        Event::StopAsked { now: true } => Line::caution("Stopping", "now"),
        Event::StopAsked { now: false } => Line::caution("Stopping", "after the running call"),
        Event::Accepted => Line::good(
            "Accepted",
            "the suspect changes stand, by a person's decision",
        ),
        Event::CircuitReset => Line::good("Breaker", "CLOSED: reset on request"),
        Event::HandoverAsked => Line::good(
            "Hand-over",
            "asked for: the worker writes its notes in the next loop",
        ),
        _ => return None,
    };
    Some(line)
}
