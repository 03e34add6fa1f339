<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="9" failures="3" errors="0" time="0.414">
  <testsuite name="undefined" errors="0" failures="3" skipped="1" timestamp="2026-12-29T03:30:55" time="0.169" tests="9">
    <testcase classname=" adds" name=" adds" time="0.003">
    </testcase>
    <testcase classname=" adds" name=" adds" time="0">
    </testcase>
    <testcase classname=" fails" name=" fails" time="0.004">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/home/ana/shop/cart.test.js:1:68)
    at Promise.finally.completed (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/ana/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/ana/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/ana/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname=" lacks" name=" lacks" time="0">
      <failure>TypeError: {}.nope is not a function
    at Object.nope (/home/ana/shop/cart.test.js:1:99)
    at Promise.finally.completed (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/ana/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/ana/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/ana/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname=" skips" name=" skips" time="0">
      <skipped/>
    </testcase>
    <testcase classname=" later" name=" later" time="0">
    </testcase>
    <testcase classname="cart is empty" name="cart is empty" time="0.002">
    </testcase>
    <testcase classname="cart holds 1" name="cart holds 1" time="0.001">
    </testcase>
    <testcase classname="cart holds 2" name="cart holds 2" time="0.001">
    </testcase>
    <testcase classname="hooked x" name="hooked x" time="0.001">
      <failure>Error: h
    at Object.&lt;anonymous&gt; (/home/ana/shop/cart.test.js:4:45)
    at Promise.finally.completed (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusHook (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1136:40)
    at _runTestsForDescribeBlockOnce (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:941:7)
    at _runTestsForDescribeBlock (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/ana/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/ana/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/ana/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/ana/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
</testsuites>