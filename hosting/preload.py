"""Imported by workers before they have a job, so that no job waits for an import."""

import gc
import importlib
import pkgutil
from contextlib import suppress

gc.disable()  # collections during the imports would find nothing
# The core imports these only when it needs them.
_LIBRARIES = ["joblib.parallel", "scipy.stats.qmc", "xlsxwriter.workbook", "formulaic.parser.algos"]
_LIBRARIES += [f"matplotlib.backends.backend_{name}" for name in ("agg", "svg", "pdf")]
for _package in map(importlib.import_module, ["likertnorms.core", "likertnorms.modules"]):
    _LIBRARIES += [
        x.name for x in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}.")
    ]
for _name in _LIBRARIES:
    with suppress(Exception):  # only the jobs that need this module should fail, and they will
        importlib.import_module(_name)
gc.freeze()  # or each forked worker's first collection would copy all of these pages
gc.enable()
