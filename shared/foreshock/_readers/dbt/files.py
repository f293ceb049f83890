"""The files of a dbt project, beside its artifacts."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from foreshock.errors import ForeshockError

PROJECT_FILE = "dbt_project.yml"


def read_settings(path: Path) -> dict[str, Any]:
    """A dbt_project.yml, unrendered. Empty when there is none."""
    if not path.is_file():
        return {}
    import yaml

    from foreshock._readers.marked_yaml import YamlError, check_limits

    try:
        check_limits(text := (content := path.read_bytes()).decode(json.detect_encoding(content)))
        settings = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (OSError, ValueError, YamlError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise ForeshockError(f"{path} cannot be read as YAML: {cause}. Mend it until `dbt parse` passes.") from None
    return settings if isinstance(settings, dict) else {}


def project_name(root: Path) -> str:
    """Empty when its dbt_project.yml gives none."""
    return str(read_settings(root / PROJECT_FILE).get("name") or "")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n") if "\r" in text else text


def has_checksum(content: bytes, checksum: str | None) -> bool:
    """Whether dbt would give this file that checksum, with either kind of line ending."""
    if sha256(content.strip()).hexdigest() == checksum:
        return True
    text = content.decode(errors="replace")
    endings = (text, with_lf(text), with_lf(text).replace("\n", "\r\n"))
    # Whether dbt strips or collapses white space first depends on its version and the kind of file.
    forms = (*(form.strip() for form in endings), *endings, " ".join(text.split()))
    return any(sha256(form.encode()).hexdigest() == checksum for form in forms)


class ProjectFiles:
    def __init__(self, root: Path, project: str | None, cli_vars: Mapping[str, Any] | None = None) -> None:
        self.root = root
        self._project = project
        self._cli_vars = cli_vars or {}
        self._package_vars: dict[str, Mapping[str, Any]] = {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        return read_settings(self.root / PROJECT_FILE)

    @cached_property
    def project(self) -> str:
        return self._project or str(self.settings.get("name", ""))

    @cached_property
    def packages_folder(self) -> str:
        return str(self.settings.get("packages-install-path") or "dbt_packages").rstrip("/")

    def path(self, package: str | None, path: str | None) -> str:
        """Relative to the project. dbt gives paths relative to their package, and some as `package://path`."""
        path = (path or "").replace("\\", "/")
        if "://" in path:
            package, path = path.split("://", 1)
        if not path or not package or not self.project or package == self.project:
            return path
        return path if path.startswith(f"{self.packages_folder}/") else f"{self.packages_folder}/{package}/{path}"

    def read(self, path: str, limit: int = -1) -> bytes | None:
        try:
            with open(os.path.join(self.root, path), "rb", buffering=0) as file:
                return file.read(limit)
        except (OSError, ValueError):
            return None

    def text_holding(self, path: str, code: str) -> str:
        """The file's text if `code` is still in it. dbt strips blank lines and wrappers, which shifts line numbers."""
        text = with_lf((self.read(path) or b"").decode(errors="replace"))
        return text if code in text else code

    def var(self, package: str | None, name: str) -> Any:
        """The value that `var(name)` has in a package's models, or None."""
        return self.vars(package).get(name)

    def vars(self, package: str | None) -> Mapping[str, Any]:
        package = package or self.project
        if package not in self._package_vars:
            scopes = [self.settings.get("vars"), self._separate_vars]
            if package != self.project:
                scopes.insert(0, read_settings(self.root / self.path(package, PROJECT_FILE)).get("vars"))
            merged: dict[str, Any] = {}
            for scope in scopes:
                if isinstance(scope, dict):
                    merged |= scope | (scope[package] if isinstance(scope.get(package), dict) else {})
            self._package_vars[package] = {**merged, **self._cli_vars}
        return self._package_vars[package]

    @cached_property
    def _separate_vars(self) -> Any:
        return read_settings(self.root / "vars.yml").get("vars")
