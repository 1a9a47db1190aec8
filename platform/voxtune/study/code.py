"""The code behind a configured method: whose it is, and what must travel to where it is not installed."""

import sys

from voxtune.features.views import modules_of
from voxtune.hashing import Code, code_of, files_of, versions_of
from voxtune.sources import OWN_PACKAGES
from voxtune.study.configured import Configured


def method_code(configured: Configured) -> Code:
    """The method's own package counts as its source, as far as the method imports it."""
    modules = [module for module in _method_modules(configured) if not module.startswith("voxtune.")]
    packages = tuple(module.partition(".")[0] for module in modules)
    code = code_of(*modules, within=packages)
    # An adapted class belongs to a library that none of these modules imports.
    adapted = {configured.reference.replace(":", ".").partition(".")[0]} if "." in configured.reference else set()
    return Code(code.source, code.libraries | versions_of(adapted - {*packages}))


def foreign_files(configured: Configured) -> dict[str, bytes]:
    """The source of the method and its features that is not voxtune's."""
    modules = [*_method_modules(configured), *modules_of(configured.features)]
    packages = tuple(sorted({module.partition(".")[0] for module in modules} - {*OWN_PACKAGES}))
    return files_of(*(m for m in modules if m.partition(".")[0] in packages), within=packages, parents=True)[0]


def _method_modules(configured: Configured) -> list[str]:
    modules = {kind.__module__ for kind in configured.method.__mro__}
    return sorted(module for module in modules if module.partition(".")[0] not in sys.stdlib_module_names)
