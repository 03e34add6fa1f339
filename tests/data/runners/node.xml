<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="adds" time="0.001849" classname="test"/>
	<testcase name="adds" time="0.000221" classname="test"/>
	<testcase name="fails" time="0.001776" classname="test" failure="1 == 2">
		<failure type="testCodeFailure" message="1 == 2">
[Error [ERR_TEST_FAILURE]: 1 == 2] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 1 == 2
      at TestContext.&lt;anonymous> (/home/ana/shop/test/a.test.js:3:25)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: '=='
  }
}
		</failure>
	</testcase>
	<testcase name="lacks" time="0.000190" classname="test" failure="nope is not defined">
		<failure type="testCodeFailure" message="nope is not defined">
[Error [ERR_TEST_FAILURE]: nope is not defined] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: ReferenceError [Error]: nope is not defined
      at TestContext.&lt;anonymous> (/home/ana/shop/test/a.test.js:3:54)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7)
}
		</failure>
	</testcase>
	<testcase name="skips" time="0.000204" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testcase name="later" time="0.000196" classname="test" failure="x">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="x">
[Error [ERR_TEST_FAILURE]: x] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: x
      at TestContext.&lt;anonymous> (/home/ana/shop/test/a.test.js:4:70)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7)
}
		</failure>
	</testcase>
	<testsuite name="cart" time="0.001365" disabled="0" errors="0" tests="2" failures="0" skipped="0" hostname="laptop">
		<testcase name="is empty" time="0.000240" classname="test"/>
		<testsuite name="inner" time="0.000424" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="laptop">
			<testcase name="deep" time="0.000173" classname="test"/>
		</testsuite>
	</testsuite>
	<testcase name="hollow" time="0.000205" classname="test"/>
	<testsuite name="parent" time="0.000903" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="laptop">
		<testcase name="child" time="0.000352" classname="test"/>
	</testsuite>
	<testcase name="nests" time="0.236091" classname="test"/>
	<testcase name="/home/ana/shop/test/broken.test.js" time="0.104681" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testcase name="/home/ana/shop/test/empty.test.js" time="0.107654" classname="test"/>
	<testcase name="/home/ana/shop/test/exit.test.js" time="0.099004" classname="test"/>
	<!-- tests 14 -->
	<!-- suites 3 -->
	<!-- pass 8 -->
	<!-- fail 4 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 698.428597 -->
</testsuites>
