// Writes the lines that lib/workspace/test_results/records.rs reads.
'use strict';

const fs = require('fs');
const path = require('path');

const { writeSync } = fs;
const MAX_TEXT = 4000;
// The folder of all of Ralph's scripts.
const SCRIPTS = path.dirname(__dirname);

// Gives the environment back as the user had it, so that a runner that a test starts is not recorded.
function hide() {
  const replace = (variable, change) => {
    const value = change(process.env[variable] || '');
    if (value) {
      process.env[variable] = value;
    } else {
      delete process.env[variable];
    }
  };
  const withoutScripts = (list) => list.split(':').filter((entry) => !entry.startsWith(SCRIPTS)).join(':');
  delete process.env.RALPH_PROBE;
  replace('PATH', withoutScripts);
  replace('PYTHONPATH', withoutScripts);
  replace('NODE_OPTIONS', (options) => options.replace(`--require "${__dirname}/preload.cjs"`, '').trim());
}

// Half of a surrogate pair is no valid JSON text, and a round trip through UTF-8 replaces it.
function short(text) {
  return Buffer.from(String(text).slice(0, MAX_TEXT)).toString();
}

module.exports = function claim(probe) {
  const file = fs.openSync(path.join(probe, 'records'), 'a');
  const root = fs.readFileSync(path.join(probe, 'root'), 'utf8');
  hide();
  return {
    goesOn: fs.existsSync(path.join(probe, 'goes-on')),

    name: (testFile, titles) => [path.relative(root, testFile), ...titles].join('::'),

    // The text of a failure starts with its error, such as `ReferenceError: total is not defined`.
    write(event, name = '', text = '') {
      const cause = short(text).split('\n')[0];
      const record = { process: process.pid, event, name: short(name), cause, text: short(text) };
      try {
        writeSync(file, `${JSON.stringify(record)}\n`);
      } catch {
        // A full disk must not fail a test.
      }
    },

    // Runs a step of the recording, whose faults must not reach the runner.
    safely(step) {
      try {
        step();
      } catch {
        // The tests that it missed count as not run.
      }
    },
  };
};
