<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="8" failures="2" errors="0" uuid="ef361550-f3cf-40f4-afd0-182a03336b31" timestamp="2026-12-29T03:35:21.081+00:00" time="0.132">
    <testsuite name="shop" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="tests::adds" classname="shop" timestamp="2026-12-29T03:35:21.082+00:00" time="0.021">
        </testcase>
        <testcase name="tests::fails" classname="shop" timestamp="2026-12-29T03:35:21.082+00:00" time="0.024">
            <failure message="thread &apos;tests::fails&apos; (30065) panicked at src/lib.rs:14:20" type="test failure with exit code 101">thread &apos;tests::fails&apos; (30065) panicked at src/lib.rs:14:20:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test tests::fails ... FAILED

failures:

failures:
    tests::fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;tests::fails&apos; (30065) panicked at src/lib.rs:14:20:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="tests::panics" classname="shop" timestamp="2026-12-29T03:35:21.103+00:00" time="0.013">
        </testcase>
    </testsuite>
    <testsuite name="shop::aexit" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="a" classname="shop::aexit" timestamp="2026-12-29T03:35:21.112+00:00" time="0.011">
        </testcase>
        <testcase name="b" classname="shop::aexit" timestamp="2026-12-29T03:35:21.117+00:00" time="0.016">
        </testcase>
        <testcase name="c" classname="shop::aexit" timestamp="2026-12-29T03:35:21.123+00:00" time="0.015">
            <failure message="thread &apos;c&apos; (30075) panicked at tests/aexit.rs:1:71" type="test failure with exit code 101">thread &apos;c&apos; (30075) panicked at tests/aexit.rs:1:71:
explicit panic
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test c ... FAILED

failures:

failures:
    c

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;c&apos; (30075) panicked at tests/aexit.rs:1:71:
explicit panic
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="shop::api" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="whole" classname="shop::api" timestamp="2026-12-29T03:35:21.133+00:00" time="0.015">
        </testcase>
    </testsuite>
    <testsuite name="shop::nest" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="outer" classname="shop::nest" timestamp="2026-12-29T03:35:21.138+00:00" time="0.075">
        </testcase>
    </testsuite>
</testsuites>
