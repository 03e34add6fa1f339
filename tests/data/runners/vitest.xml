<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="12" failures="4" errors="0" time="0.010261067">
    <testsuite name="broken.test.js" timestamp="2026-12-29T03:31:00.206Z" hostname="laptop" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="broken.test.js" name="broken.test.js" time="0">
            <failure message="Cannot find module &apos;./missing&apos;
Require stack:
- /home/ana/shop/broken.test.js" type="Error">
Error: Cannot find module &apos;./missing&apos;
Require stack:
- /home/ana/shop/broken.test.js
 ❯ broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/home/ana/shop/broken.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="cart.test.js" timestamp="2026-12-29T03:31:00.216Z" hostname="laptop" tests="11" failures="3" errors="0" skipped="3" time="0.010261067">
        <testcase classname="cart.test.js" name="adds" time="0.000787456">
        </testcase>
        <testcase classname="cart.test.js" name="adds" time="0.000087082">
        </testcase>
        <testcase classname="cart.test.js" name="fails" time="0.006529988">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ cart.test.js:1:68
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="lacks" time="0.000555683">
            <failure message="{}.nope is not a function" type="TypeError">
TypeError: {}.nope is not a function
 ❯ cart.test.js:1:99
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="skips" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; is empty" time="0.000128905">
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; holds 1" time="0.000076287">
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; holds 2" time="0.000065594">
        </testcase>
        <testcase classname="cart.test.js" name="hooked &gt; x" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="hooked" time="0.000442342">
            <failure message="h" type="Error">
Error: h
 ❯ cart.test.js:4:45
            </failure>
        </testcase>
    </testsuite>
</testsuites>
