// Records jest, by wrapping two of its functions. A `--reporters` flag would displace the
// reporters of the project's configuration.
'use strict';

const Module = require('module');

module.exports = function adapt(records) {
  const wrapRun = (runCLI) => async (argv, projects) => {
    if (argv.listTests || argv.showConfig || argv.clearCache) return runCLI(argv, projects);
    records.write('began');
    try {
      return await runCLI(records.goesOn ? { ...argv, bail: 0 } : argv, projects);
    } catch (error) {
      records.write('unbuilt', '', error);
      throw error;
    }
  };

  // Jest adds each file's result to its totals as soon as it has it.
  const wrapAdd = (addResult) => (totals, file) => {
    records.safely(() => record(file));
    return addResult(totals, file);
  };

  function record(file) {
    if (file.testExecError) {
      records.write('unbuilt', records.name(file.testFilePath, []), file.failureMessage);
    }
    for (const test of file.testResults) {
      const name = records.name(file.testFilePath, [...test.ancestorTitles, test.title]);
      if (test.status === 'failed') {
        records.write('failed', name, test.failureMessages.join('\n'));
      } else {
        records.write(test.status === 'passed' && !test.failing ? 'passed' : 'skipped', name);
      }
    }
  }

  const load = Module._load;
  Module._load = function (request, ...rest) {
    const exported = load.call(this, request, ...rest);
    if (request === '@jest/core') return withWrapped(exported, 'runCLI', wrapRun);
    if (request === '@jest/test-result') return withWrapped(exported, 'addResult', wrapAdd);
    return exported;
  };
};

// Returns a stand-in for a module, whose own exports cannot be assigned to.
function withWrapped(exported, name, wrap) {
  if (typeof exported[name] !== 'function') return exported;
  return Object.create(exported, { [name]: { value: wrap(exported[name]), enumerable: true } });
}
