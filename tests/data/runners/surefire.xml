<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.104" tests="3" errors="0" skipped="1" failures="1">
  <properties>
  </properties>
  <testcase name="adds" classname="shop.CartTest" time="0.001"/>
  <testcase name="fails" classname="shop.CartTest" time="0.015">
    <failure message="expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<1> but was:<2>
	at shop.CartTest.fails(CartTest.java:1)
]]></failure>
  </testcase>
  <testcase name="skips" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
</testsuite>