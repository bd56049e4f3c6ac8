"""Describes the Python that runs it, and the packages that the arguments name, as JSON.

A Python that is too old for the kit must get through this too, so that the error can name it.
"""

import json
import sys
import sysconfig
from pathlib import Path


def pip_wheel() -> "str | None":
    """The one that `ensurepip` would install. Debian and Fedora keep it outside the library."""
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for directory in filter(None, [sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled]):
        wheels = sorted(Path(directory).glob("pip-*.whl"))
        if wheels:
            return str(wheels[-1])
    return None


def versions_of(names: "list[str]") -> "dict[str, str]":
    if not names:
        return {}
    from importlib.metadata import distributions

    # Of two on the path, Python imports the first.
    return {name: found.version for name in names for found in [*distributions(name=name)][:1]}


def main() -> None:
    is_free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    description = {
        "executable": sys.executable,
        "version": sys.version_info[:3],
        "is_standard": sys.implementation.name == "cpython" and not is_free_threaded,
        "pip_wheel": pip_wheel(),
        "packages": versions_of(sys.argv[1:]),
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
