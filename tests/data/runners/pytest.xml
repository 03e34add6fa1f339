<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="2" tests="9" time="0.331" timestamp="2026-12-29T03:30:49.514333+00:00" hostname="laptop"><testcase classname="" name="tests.test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/home/ana/shop/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_broken.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="tests.test_cart" name="test_adds" time="0.000" /><testcase classname="tests.test_cart" name="test_fails" time="0.000"><failure message="assert 2 == 3&#10; +  where 2 = &lt;function add at 0x7f0b21a0c860&gt;(1, 1)&#10; +    where &lt;function add at 0x7f0b21a0c860&gt; = cart.add">&gt;   def test_fails(): assert cart.add(1,1)==3
                      ^^^^^^^^^^^^^^^^^^^^^^^
E   assert 2 == 3
E    +  where 2 = &lt;function add at 0x7f0b21a0c860&gt;(1, 1)
E    +    where &lt;function add at 0x7f0b21a0c860&gt; = cart.add

tests/test_cart.py:4: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_lacks" time="0.000"><failure message="AttributeError: module 'cart' has no attribute 'nope'">&gt;   def test_lacks(): cart.nope()
                      ^^^^^^^^^
E   AttributeError: module 'cart' has no attribute 'nope'

tests/test_cart.py:5: AttributeError</failure></testcase><testcase classname="tests.test_cart" name="test_skips" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/home/ana/shop/tests/test_cart.py:6: unconditional skip</skipped></testcase><testcase classname="tests.test_cart" name="test_later" time="0.000"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.test_cart.TestCart" name="test_case[1]" time="0.000" /><testcase classname="tests.test_cart.TestCart" name="test_case[2]" time="0.000" /><testcase classname="tests.test_cart" name="test_nests" time="0.276" /></testsuite></testsuites>