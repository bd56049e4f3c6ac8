"""A stand-in for the user's dbt directory, made of links, in which dbt may write."""

import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

PROJECT_FILE = "dbt_project.yml"
LOCK_FILE = "package-lock.yml"


def mirror(project: Path, config: dict[str, Any], scratch: Path) -> Path:
    """`dbt deps` has no option for where it writes, so it is given a project of its own.

    The directories above are mirrored too, since a local package is usually at `../NAME`.
    """
    root = scratch / "mirror"
    for ancestor in project.parents:
        on_the_way = project.relative_to(ancestor).parts[0]
        _link_entries(ancestor, root / ancestor.relative_to("/"), {on_the_way})
    copy = root / project.relative_to("/")
    _link_entries(project, copy, {PROJECT_FILE, LOCK_FILE})
    if (project / LOCK_FILE).exists():
        shutil.copyfile(project / LOCK_FILE, copy / LOCK_FILE)
    config = config | {"packages-install-path": str(scratch / "dbt_packages")}
    (copy / PROJECT_FILE).write_text(json.dumps(config, default=str, ensure_ascii=False), "utf-8")
    return copy


def _link_entries(directory: Path, copy: Path, leaving_out: set[str]) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    # A user may pass through a directory without the right to list it.
    with contextlib.suppress(PermissionError):
        for entry in directory.iterdir():
            if entry.name not in leaving_out:
                (copy / entry.name).symlink_to(entry)
