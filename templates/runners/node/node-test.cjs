// Records `node --test`, by listening to the stream that feeds its reporters. One more
// `--test-reporter` would be refused wherever the command has one without a destination.
'use strict';

const path = require('path');
const { Readable } = require('stream');

const MAX_STDERR = 4000;

// `script` is given if this process runs a file of tests itself, without `--test`.
module.exports = function adapt(records, script) {
  // The titles of the test that is being reported and of those around it, from the outside in.
  const titles = [];
  let outerFile;
  const stderrOf = new Map();

  function hear(event, data) {
    if (event === 'test:start') {
      titles.length = data.nesting;
      titles.push(data.name);
      if (data.nesting === 0) outerFile = data.file;
    } else if (event === 'test:stderr') {
      stderrOf.set(data.file, ((stderrOf.get(data.file) || '') + data.message).slice(-MAX_STDERR));
    } else if (event === 'test:pass' || event === 'test:fail') {
      record(data, event === 'test:fail');
    }
  }

  function record(data, hasFailed) {
    const error = data.details.error;
    const cause = (error && error.cause) || error;
    const text = String((cause && cause.stack) || cause);

    // Node reports a file as a test if it holds none, or if its process fails.
    if (data.nesting === 0 && path.resolve(data.name) === data.file) {
      if (hasFailed) records.write('unbuilt', records.name(data.file, []), stderrOf.get(data.file) || text);
      return;
    }
    const name = records.name(outerFile || '.', [...titles.slice(0, data.nesting), data.name]);
    if (data.details.type === 'suite') {
      if (hasFailed && error.failureType !== 'subtestsFailed') records.write('unbuilt', `${name}::`, text);
    } else if (isSet(data.skip) || isSet(data.todo) || isSet(data.expectFailure)) {
      records.write('skipped', name);
    } else if (hasFailed) {
      records.write('failed', name, text);
    } else {
      records.write('passed', name);
    }
  }

  const emit = Readable.prototype.emit;
  let hasBegun = false;
  Readable.prototype.emit = function (event, ...args) {
    if (typeof event === 'string' && event.startsWith('test:')) {
      if (!hasBegun) records.write('began');
      hasBegun = true;
      records.safely(() => hear(event, args[0]));
    }
    return emit.call(this, event, ...args);
  };

  process.on('uncaughtExceptionMonitor', (error) => {
    if (script && !hasBegun) records.write('unbuilt', records.name(script, []), error && error.stack);
  });
};

function isSet(flag) {
  return flag !== undefined && flag !== false;
}
