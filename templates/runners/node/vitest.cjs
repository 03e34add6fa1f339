// Records vitest, by wrapping the method that calls its reporters. A `--reporter` flag would
// displace the reporters of the project's configuration.
'use strict';

const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');

module.exports = function adapt(records, vitestFolder) {
  let isRecorded = false;

  function hear(vitest, event) {
    if (event === 'onInit') {
      records.write('began');
      if (records.goesOn) {
        for (const { config } of [vitest, ...vitest.projects]) config.bail = 0;
      }
    } else if ((event === 'onFinished' || event === 'onTestRunEnd') && !isRecorded) {
      isRecorded = true;
      // One file may run in several projects, which end in any order.
      const files = [...vitest.state.getFiles()];
      files.sort((a, b) => String(a.projectName).localeCompare(String(b.projectName)));
      for (const file of files) recordSuite(file.filepath, [], file, false);
    }
  }

  function recordSuite(file, titles, suite, isInBrokenSuite) {
    const failure = errorsOf(suite);
    if (failure) {
      records.write('unbuilt', records.name(file, titles.length ? [...titles, ''] : []), failure);
    }
    const isBroken = isInBrokenSuite || Boolean(failure);
    for (const task of suite.tasks) {
      const inner = [...titles, task.name];
      if (task.tasks) {
        recordSuite(file, inner, task, isBroken);
      } else {
        recordTest(records.name(file, inner), task, isBroken);
      }
    }
  }

  function recordTest(name, test, isInBrokenSuite) {
    const state = test.result && test.result.state;
    if (state === 'fail') {
      records.write('failed', name, errorsOf(test));
    } else if (state === 'pass') {
      records.write(test.fails ? 'skipped' : 'passed', name);
    } else if (!isInBrokenSuite) {
      records.write('skipped', name);
    }
  }

  function wrap(prototype) {
    const report = prototype.report;
    prototype.report = function (event, ...args) {
      records.safely(() => hear(this, event));
      return report.call(this, event, ...args);
    };
  }

  // The class is exported only by a file of the bundle, under a name that changes with each release.
  const chunks = path.join(vitestFolder, 'dist/chunks');
  for (const chunk of fs.readdirSync(chunks).filter((name) => /^cli-api\..*js$/.test(name))) {
    import(pathToFileURL(path.join(chunks, chunk)))
      .then((exported) => wrap(Object.values(exported).find(isVitestClass).prototype))
      .catch(() => {});
  }
};

function isVitestClass(value) {
  return typeof value === 'function' && value.name === 'Vitest';
}

function errorsOf(task) {
  const errors = (task.result && task.result.errors) || [];
  return errors.map((error) => error.stack || `${error.name}: ${error.message}`).join('\n');
}
