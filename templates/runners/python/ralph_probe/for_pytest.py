"""Records pytest's results.

The plugin is not named in PYTEST_PLUGINS, since pytest would then fail wherever a command replaces
PYTHONPATH.
"""

import os

from .records import claim


def adapt(module):
    prepare = module._prepareconfig

    def prepare_with_plugin(*args, **kwargs):
        records = claim()
        if records is None:
            return prepare(*args, **kwargs)
        try:
            config = prepare(*args, **kwargs)
        except BaseException as error:
            if type(error).__name__ == "ConftestImportFailure":
                records.write("unbuilt", text=str(error))
            records.release()
            raise
        if records.goes_on:
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Plugin(records, config), "ralph")
        config.add_cleanup(records.release)
        return config

    module._prepareconfig = prepare_with_plugin


class Plugin:
    def __init__(self, records, config):
        self.records = records
        self.folder = os.path.realpath(str(getattr(config, "rootpath", None) or config.rootdir))
        # The reports of each running test: of its set-up, its call and its tear-down.
        self.reports = {}

    def name(self, nodeid):
        file, separator, rest = nodeid.partition("::")
        return self.records.relative(self.folder + "/" + file) + separator + rest

    def pytest_sessionstart(self, session):
        if not session.config.option.collectonly:
            self.records.write("began")

    def pytest_collectreport(self, report):
        if not report.failed:
            return
        name = self.name(report.nodeid)
        if name == ".":
            name = ""
        elif "::" in name:
            name += "::"
        elif os.path.isdir(os.path.join(self.records.root, name)):
            name += "/"
        self.records.write("unbuilt", name, text=str(report.longrepr))

    def pytest_runtest_logstart(self, nodeid):
        self.records.write("started", self.name(nodeid))

    def pytest_runtest_logreport(self, report):
        self.reports.setdefault(report.nodeid, []).append(report)

    def pytest_runtest_logfinish(self, nodeid):
        name = self.name(nodeid)
        reports = self.reports.pop(nodeid, [])
        failures = [report for report in reports if report.failed]
        calls = [report for report in reports if report.when == "call"]
        if failures:
            failure = failures[0].longrepr
            cause = getattr(getattr(failure, "reprcrash", None), "message", "")
            self.records.write("failed", name, cause, str(failure))
        elif calls and calls[-1].outcome == "rerun":
            pass  # A plugin will try it again.
        elif calls and calls[-1].passed and not hasattr(calls[-1], "wasxfail"):
            self.records.write("passed", name)
        else:
            self.records.write("skipped", name)
