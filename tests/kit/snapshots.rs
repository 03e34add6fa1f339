//! Snapshots of what people read, with all that differs from run to run masked.

use super::World;

/// Each pattern, and what stands in its place in a snapshot. They apply in this order.
const MASKS: &[(&str, &str)] = &[
    // A session's id: `0b5c7a1e-93d4-4f6a-8c21-5e7f0a9b3d12`.
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[ID]"),
    // A date in words: `Monday 2 March 2026`.
    (r"\b[A-Z][a-z]+day \d{1,2} [A-Z][a-z]+ \d{4}\b", "[DATE]"),
    // The moment in a file's name: `2026-03-02_09-05-00`.
    (r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d", "[DATE]_[TIME]"),
    // A date in figures: `2026-03-02`.
    (r"\b\d{4}-\d\d-\d\d\b", "[DATE]"),
    // A time of day: `09:05` or `09:05:00`.
    (r"\b\d\d:\d\d(:\d\d)?\b", "[TIME]"),
    // A measured duration: `0.3s`, `18s` or `4m 12s`.
    (r"\b(\d+m )?\d+(\.\d)?s\b", "[DURATION]"),
    // A commit, a tree or a digest: `726ddcf`.
    (r"\b[0-9a-f]{7,40}\b", "[HASH]"),
    // A process: `process 48213`.
    (r"\bprocess \d+", "process [PID]"),
];

impl World {
    /// Asserts that the text, once masked, equals `tests/snapshots/NAME.snap`.
    ///
    /// To accept a new wording, run the test with `INSTA_UPDATE=always` and read the diff.
    pub fn assert_snapshot(&self, name: &str, text: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../snapshots");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.add_filter(&regex::escape(&self.top.to_string_lossy()), "[WORLD]");
        for (pattern, mask) in MASKS {
            settings.add_filter(pattern, *mask);
        }
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}
