"""Records the results of unittest's text runner, which Django's builds on."""

import os
import re
import sys
import traceback

from .records import Records, claim


def adapt(module):
    run = module.TextTestRunner.run

    def run_and_record(runner, test):
        records = claim()
        if records is None:
            return run(runner, test)
        if records.goes_on:
            runner.failfast = False
        make_result = runner._makeResult
        runner._makeResult = lambda: Listener(records).attach(make_result())
        records.write("began")
        try:
            return run(runner, test)
        finally:
            del runner._makeResult
            records.release()

    module.TextTestRunner.run = run_and_record


class Listener:
    """Hears what a test result is told, by methods of the same names."""

    HEARD = (
        "startTest stopTest addSuccess addSkip addExpectedFailure addUnexpectedSuccess "
        "addFailure addError addSubTest"
    ).split()

    def __init__(self, records):
        self.records = records
        # These are of the running test.
        self.name = None
        self.verdict = None
        self.failure = None

    def attach(self, result):
        for method in self.HEARD:
            if hasattr(result, method):
                setattr(result, method, both(getattr(self, method), getattr(result, method)))
        return result

    def startTest(self, test):
        self.verdict = None
        self.failure = None
        # The loader makes up a test for a module that it cannot import.
        if type(test).__module__ != "unittest.loader":
            self.name = name_of(test, self.records)
            self.records.write("started", self.name)

    def stopTest(self, test):
        if self.name and self.failure:
            self.records.write("failed", self.name, *self.failure)
        elif self.name and self.verdict:
            self.records.write(self.verdict, self.name)
        self.name = None

    def addSuccess(self, test):
        self.verdict = "passed"

    def addSkip(self, test, reason):
        self.verdict = "skipped"
        # Some versions of Python do not start a test that they skip.
        if self.name is None and hasattr(test, "_testMethodName"):
            if type(test).__module__ != "unittest.loader":
                self.records.write("skipped", name_of(test, self.records))

    def addExpectedFailure(self, test, error):
        self.verdict = "skipped"

    def addUnexpectedSuccess(self, test):
        self.failure = ("", "unexpected success")

    def addError(self, test, error):
        text = describe(*error)
        if self.name is None:
            self.records.write("unbuilt", part_that_failed(test, text, self.records), text=text)
        elif self.failure is None:
            self.failure = ("%s: %s" % (error[0].__name__, error[1]), text)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error is not None:
            self.addError(test, error)


def both(listen, original):
    def method(*args, **kwargs):
        try:
            listen(*args, **kwargs)
        except Exception:
            pass  # A test of an unknown make must still run.
        return original(*args, **kwargs)

    return method


def describe(kind, error, trace):
    """Returns an error's traceback, from the first frame that is not unittest's own."""
    while trace is not None and "__unittest" in trace.tb_frame.f_globals:
        trace = trace.tb_next
    return "".join(traceback.format_exception(kind, error, trace))


def file_of(module, records):
    return records.relative(os.path.realpath(sys.modules[module].__file__))


def name_of(test, records):
    kind = type(test)
    if kind.__module__ in ("doctest", "unittest.case"):
        return test.id().replace(".", "::")
    return "::".join([file_of(kind.__module__, records), kind.__name__, test._testMethodName])


def part_that_failed(test, text, records):
    """Returns the start of the names of the tests that an error outside any test has stopped."""
    # A fixture's error is described like `setUpClass (test_cart.TestCart)`.
    fixture = re.match(r"\w+(Class|Module) \((.+)\)$", str(test))
    if fixture is None:
        return first_file_in(text, records)
    if fixture.group(1) == "Module":
        return file_of(fixture.group(2), records)
    module, _, kind = fixture.group(2).rpartition(".")
    return "%s::%s::" % (file_of(module, records), kind)


def first_file_in(text, records):
    """Returns the first of the project's files in a traceback, or the folder of a package."""
    for path in re.findall(r'File "([^"<]+)"', text):
        file = records.relative(os.path.realpath(path))
        if not file.startswith("..") and "/unittest/" not in file:
            return re.sub(r"__init__\.py$", "", file)
    return ""


def note_crash(kind, error, trace):
    if Records.were_claimed:
        return
    frames = traceback.extract_tb(trace)
    if not any(frame.filename.endswith("/unittest/loader.py") for frame in frames):
        with open(sys.argv[0], "rb") as script:
            if b"unittest.main(" not in script.read(1 << 20):
                return
    records = claim()
    if records is not None:
        text = describe(kind, error, trace)
        records.write("unbuilt", first_file_in(text, records), text=text)
        records.release()
