"""A project's templates, rendered against tables that we describe to them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from foreshock._estate.templates import Occasion, Rendering, Warehouse
from foreshock._readers.dbt.artifacts import Manifest
from foreshock._readers.dbt.compiled import RunMask
from foreshock._readers.dbt.files import ProjectFiles, with_lf
from foreshock._readers.dbt.rendering.context import Context
from foreshock._readers.dbt.rendering.helpers import helpers
from foreshock._readers.dbt.rendering.library import Library
from foreshock._readers.dbt.rendering.sandbox import RefusedError, UnknowableError, unknowable

_REMEMBERED = 16
_LONGEST_MESSAGE = 200
_NO_GRAPH = unknowable("uses `graph`")
_ANY_ROW = {"severity": "error", "error_if": "!=0", "fail_calc": "count(*)"}


class DbtTemplates:
    """`whole` gives the manifest with all of its fields, for the few templates that read `graph` or `model`."""

    def __init__(
        self, manifest: Manifest, files: ProjectFiles, whole: Callable[[], dict[str, Any]] = _NO_GRAPH
    ) -> None:
        self._library = Library(manifest, files, whole)
        self._helpers = helpers(manifest.metadata)
        self._mask = RunMask(manifest.metadata)
        self._recent: deque[tuple[str, Occasion, Rendering]] = deque(maxlen=_REMEMBERED)

    def render(self, node_id: str, warehouse: Warehouse, occasion: Occasion) -> Rendering:
        """A template that gets the same answers writes the same SQL, so it is not run again."""
        for entry in self._recent:
            key, then, known = entry
            same = key == node_id and all(getattr(then, f, 0) == getattr(occasion, f, 0) for f in known.asked)
            if same and all(warehouse(table) == columns for table, columns in known.seen.items()):
                self._recent.remove(entry)
                break
        else:
            entry = node_id, occasion, self._render(node_id, warehouse, occasion)
        self._recent.appendleft(entry)
        return entry[2]

    def fails_on_any_row(self, test_id: str) -> bool:
        settings = self._library.manifest.nodes[test_id].settings
        return all(str(settings.get(key) or usual).replace(" ", "").lower() == usual for key, usual in _ANY_ROW.items())

    def _render(self, node_id: str, warehouse: Warehouse, occasion: Occasion) -> Rendering:
        if node_id not in self._library.manifest.nodes:
            return Rendering("", {}, frozenset(), obstacle="is not in the manifest")
        context = Context(self._library, self._helpers, node_id, warehouse, occasion)
        code = with_lf(context.scope.resource.raw_code or "")
        sql = refusal = obstacle = ""
        self._library.sandbox.start()
        try:
            sql = self._mask(context.render(code), code)
        except RefusedError as error:
            refusal = _brief(error) or "an error"
        except UnknowableError as error:
            obstacle = _brief(error)
        except Exception as error:  # A template can raise anything, and the fault may be that of our stand-ins.
            obstacle = f"fails outside dbt ({_brief(error) or type(error).__name__})"
        return Rendering(sql, context.seen, frozenset(context.asked), refusal, obstacle)


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:_LONGEST_MESSAGE]
