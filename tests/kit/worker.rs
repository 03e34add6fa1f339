//! Scripting the fake worker, `fake-claude`, and reading its record. Calls are numbered from 1.

use std::fs;
use std::path::Path;

use super::{World, until};

const FAKE_WORKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kit/fake-claude");

impl World {
    pub(super) fn link_fake_worker(&self) {
        self.link("claude", Path::new(FAKE_WORKER));
    }

    /// Sets what the worker does in every call that has no script of its own.
    pub fn always(&self, script: &str) {
        self.write("../fake/any.sh", script);
    }

    /// Sets what the worker does in one call.
    pub fn on_call(&self, number: usize, script: &str) {
        self.write(&format!("../fake/{number}.sh"), script);
    }

    /// Returns how many calls have started, over all runs.
    pub fn calls(&self) -> usize {
        fs::read_dir(self.path("../fake/calls")).unwrap().count()
    }

    /// Returns the message that Ralph sent in a call.
    pub fn prompt(&self, call: usize) -> String {
        self.read(&format!("../fake/calls/{call}/prompt"))
    }

    /// Returns the numbers of the calls whose message contains the text.
    pub fn calls_told(&self, text: &str) -> Vec<usize> {
        (1..=self.calls())
            .filter(|&call| self.prompt(call).contains(text))
            .collect()
    }

    /// Returns the `RALPH_CALL_ROLE` of each call, in their order.
    pub fn roles(&self) -> Vec<String> {
        let role = |call| self.read(&format!("../fake/calls/{call}/role"));
        (1..=self.calls())
            .map(|call| role(call).trim().to_owned())
            .collect()
    }

    /// Returns the arguments of a call, one on each line.
    pub fn args(&self, call: usize) -> String {
        self.read(&format!("../fake/calls/{call}/args"))
    }

    /// Returns all that Ralph answered to the `hook` commands of a call.
    pub fn hook_answers(&self, call: usize) -> String {
        self.read(&format!("../fake/calls/{call}/hooks"))
    }

    /// Waits until a call has reached the `gate` command in its script.
    #[track_caller]
    pub fn await_gate(&self, call: usize) {
        let marker = format!("../fake/calls/{call}/waiting");
        until("the worker is at its gate", || self.has(&marker));
    }

    /// Lets every call pass `gate NAME`, now and later.
    pub fn open_gate(&self, name: &str) {
        self.write(&format!("../fake/{name}"), "");
    }
}
