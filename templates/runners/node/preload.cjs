// Node loads this before every program of a check. It adds recording to a test runner, and leaves
// any other program alone.
'use strict';

const fs = require('fs');
const path = require('path');

const JEST = /\/(jest(-cli)?\/bin\/jest\.js|react-scripts\/scripts\/test\.js)$/;
const VITEST = /\/vitest\/vitest\.mjs$/;
const NODE_TEST = /(require\(|from )['"]node:test['"]/;
const MAX_SCRIPT_BYTES = 1 << 20;

function start(probe) {
  if (process.execArgv.includes('--test')) {
    return require('./node-test.cjs')(claim(probe));
  }
  const script = fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : '';
  if (JEST.test(script)) {
    return require('./jest.cjs')(claim(probe));
  }
  if (VITEST.test(script)) {
    return require('./vitest.cjs')(claim(probe), path.dirname(script));
  }
  if (importsNodeTest(script)) {
    return require('./node-test.cjs')(claim(probe), script);
  }
  // The shim has taken itself off the PATH, but the scripts that npm runs need it.
  const shim = path.join(__dirname, '../shims/node');
  if (fs.existsSync(shim) && !process.env.PATH.split(':').includes(shim)) {
    process.env.PATH = `${shim}:${process.env.PATH}`;
  }
}

// A file of tests also runs by itself, as in `node cart.test.js`.
function importsNodeTest(script) {
  const file = script && fs.statSync(script);
  return file && file.isFile() && file.size < MAX_SCRIPT_BYTES && NODE_TEST.test(fs.readFileSync(script, 'utf8'));
}

function claim(probe) {
  return require('./records.cjs')(probe);
}

// The shim may have named this file in the arguments, which a program hands on to its children.
function leaveArguments() {
  if (process.execArgv[0] === '--require' && process.execArgv[1] === __filename) {
    process.execArgv.splice(0, 2);
  }
}

try {
  leaveArguments();
  const probe = process.env.RALPH_PROBE;
  if (probe && require('worker_threads').isMainThread) {
    start(probe);
  }
} catch {
  // A runner of an unknown make runs as it is.
}
