"""Where dbt can get the package that belongs to this very installation of Foreshock."""

from __future__ import annotations

import json
import os
import re
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from foreshock._project.git import repository_root
from foreshock._setup.edits import Edit, content_of
from foreshock.errors import ForeshockError

PACKAGE_FOLDER = "dbt_package"
_COPY = "vendor/foreshock"
_LOGIN = re.compile(r"(?<=^http://)[^/]*@|(?<=^https://)[^/]*@|(?<=\w):[^/@]*(?=@)")


class Origin(NamedTuple):
    entry: dict[str, str]
    """For the list of packages."""
    copies: list[Edit]
    warnings: list[str]


def origin_for(root: Path) -> Origin:
    record = install_record()
    url, inside = str(record.get("url", "")), str(record.get("subdirectory", ""))
    if record.get("vcs_info", {}).get("vcs") == "git":
        folder = f"{inside.strip('/')}/{PACKAGE_FOLDER}".lstrip("/")
        entry = {"git": _LOGIN.sub("", url), "revision": record["vcs_info"]["commit_id"], "subdirectory": folder}
        return Origin(entry, [], [])
    checkout = Path(url2pathname(urlsplit(url).path), inside, PACKAGE_FOLDER)
    if "dir_info" in record and (checkout / "dbt_project.yml").is_file():
        return _by_path(root, checkout.resolve())
    return _by_copy(root)


def install_record() -> dict[str, Any]:
    """The installer's direct_url.json. There is none after an install from an index."""
    try:
        return dict(json.loads(metadata.distribution("foreshock").read_text("direct_url.json") or "{}"))
    except (metadata.PackageNotFoundError, ValueError, TypeError):
        return {}


def _by_path(root: Path, package: Path) -> Origin:
    if package.is_relative_to(repository_root(root) or root.resolve()):
        return Origin({"local": Path(os.path.relpath(package, root.resolve())).as_posix()}, [], [])
    warning = (
        f"`dbt deps` will find {package} only on this machine. For your team and CI, copy its dbt_project.yml and "
        "macros/ into the repository, or list it by git URL with `subdirectory: dbt_package`."
    )
    return Origin({"local": package.as_posix()}, [], [warning])


def _by_copy(root: Path) -> Origin:
    """A path into site-packages would hold on one machine, and only until its Python is upgraded."""
    carried, copies = _carried(), []
    for path in [carried / "dbt_project.yml", *sorted(carried.glob("macros/*.sql"))]:
        file = f"{_COPY}/{path.relative_to(carried).as_posix()}"
        present = content_of(root / file)
        if present is None:
            copies.append(Edit(file, "A copy of the dbt package, to commit", None, path.read_bytes()))
        elif present.split() != path.read_bytes().split():
            raise ForeshockError(f"{file} is not this Foreshock's. Delete {_COPY}, and run this again.")
    return Origin({"local": _COPY}, copies, [])


def _carried() -> Path:
    """Inside `dbt_foreshock` in a wheel, and around it in a checkout."""
    spec = find_spec("dbt_foreshock")
    for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
        for each in (folder / "package", folder.parent):
            if (each / "dbt_project.yml").is_file():
                return each
    raise ForeshockError("This installation of Foreshock lacks its dbt package. Install Foreshock again.")
