use chrono::{TimeDelta, Utc};
use chrono_tz::Tz;
use ralph::policy::failure::{Failure, Kind};
use ralph::policy::reset;
use ralph::policy::retry::{Attempt, Remedy, Streak, remedy};
use serde_json::{Value, json};

use super::at;

#[test]
fn every_known_message_has_its_kind_and_its_time() {
    let (now, local) = (at("2026-05-20T10:30:00Z"), chrono_tz::Asia::Tokyo);
    let messages: Vec<Value> =
        serde_json::from_str(include_str!("../data/claude-messages.json")).unwrap();
    for message in messages.iter().filter(|message| message["kind"] != "none") {
        let text = message["text"].as_str().unwrap();
        assert_eq!(
            json!(Failure::classify(text, None).kind),
            message["kind"],
            "{text}"
        );
        let Some(expected) = message["resets"].as_str() else {
            continue;
        };
        let stated =
            reset::stated(text, now, &local).unwrap_or_else(|| panic!("no time in {text}"));
        match expected.split(' ').collect::<Vec<_>>()[..] {
            ["epoch", seconds] => assert_eq!(stated.timestamp().to_string(), seconds),
            ["at", time] => assert_eq!(stated, at(time)),
            ["next", ref moment @ .., zone] => {
                let shown = stated
                    .with_timezone(&zone.parse::<Tz>().unwrap_or(local))
                    .format(["%H:%M", "%a %H:%M", "%b %-d %H:%M"][moment.len() - 1]);
                assert_eq!(shown.to_string(), moment.join(" "), "{text}");
                assert!(
                    stated > now && stated - now <= TimeDelta::days([1, 7, 366][moment.len() - 1]),
                    "{text}"
                );
            }
            _ => panic!("{expected}"),
        }
    }
}

#[test]
fn a_reset_time_survives_the_clocks_changing() {
    let table = [
        ("2026-03-29T00:10:00Z", "2026-03-29T01:30:00Z"),
        ("2026-10-25T00:10:00Z", "2026-10-25T00:30:00Z"),
        ("2026-10-25T00:40:00Z", "2026-10-25T01:30:00Z"),
    ];
    for (now, expected) in table {
        assert_eq!(
            reset::stated("resets 2:30am (Europe/Berlin)", at(now), &Utc),
            Some(at(expected)),
            "{now}"
        );
    }
}

#[test]
fn each_kind_of_failure_has_its_remedy() {
    let now = at("2026-01-01T15:02:00Z");
    let table = [
        (
            "You've hit your limit · resets 4pm",
            0,
            0,
            false,
            "wait 3485",
        ),
        (
            "You've hit your limit · resets 3pm",
            0,
            0,
            false,
            "wait 300",
        ),
        ("You've hit your limit", 0, 0, false, "wait 900"),
        (
            "You've hit your limit · resets Jan 1 at 2pm",
            0,
            0,
            false,
            "wait 300",
        ),
        (
            "Daily token limit reached · resets 6pm (UTC+2)",
            0,
            0,
            false,
            "wait 3485",
        ),
        (
            "You are out of messages until 8 AM PST",
            0,
            0,
            false,
            "wait 3485",
        ),
        ("API Error: 503 retry limit exceeded", 0, 0, false, "wait 2"),
        ("API Error: 500", 0, 0, false, "wait 2"),
        ("API Error: 500", 3, 1, false, "wait 16"),
        ("API Error: 500", 50, 359, false, "wait 300"),
        ("API Error: 500", 50, 360, false, "give up"),
        ("Not logged in", 0, 0, false, "give up"),
        ("Credit balance is too low", 0, 0, false, "give up"),
        ("Prompt is too long", 0, 0, true, "drop"),
        ("Prompt is too long", 0, 0, false, "give up"),
        ("Something new", 1, 1, false, "wait 4"),
        ("Something new", 1, 1, true, "drop"),
        ("Something new", 2, 1, false, "give up"),
    ];
    for (text, earlier, minutes, resumed, expected) in table {
        let (failure, mut streak) = (Failure::classify(text, None), Streak::default());
        (0..earlier).for_each(|_| streak.record(failure.kind, now - TimeDelta::minutes(minutes)));
        let got = match remedy(
            &failure,
            streak,
            Attempt {
                now,
                resumed,
                can_fall_back: false,
                jitter: 1.0,
            },
            &Utc,
        ) {
            Remedy::Wait(wait) => format!("wait {}", (wait.until - now).num_seconds()),
            Remedy::DropSession => "drop".into(),
            Remedy::GiveUp => "give up".into(),
            other => format!("{other:?}"),
        };
        assert_eq!(got, expected, "{text} after {earlier}");
    }
    assert_eq!(
        Failure::classify(
            "Server is temporarily limiting requests (not your usage limit)",
            Some(429)
        )
        .kind,
        Kind::Transient
    );
}
