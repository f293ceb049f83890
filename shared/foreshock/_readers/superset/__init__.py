"""Superset's exports, as a zip or unpacked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from foreshock._estate import Node
from foreshock._readers.scanning.archives import members
from foreshock._readers.scanning.files import File, decoded
from foreshock._readers.scanning.reader import Context, Found, Reader
from foreshock._readers.superset.assets import Export, read_asset
from foreshock._readers.superset.linking import linked_nodes
from foreshock.errors import ForeshockError

_OWN_KEY = re.compile(
    r"^(?:slice_name|dataset_uuid|dashboard_title|main_dttm_col|database_uuid|always_filter_main_dttm)[ \t]*:", re.M
)
_TOP_KEY = re.compile(r"^(\w+)[ \t]*:", re.M)
_OWN_PAIRS = ({"database_name", "sqlalchemy_uri"}, {"table_name", "uuid"})
_MEMBER = r"(?:charts|datasets|dashboards|databases)/[^\0]+?\.ya?ml"


class SupersetReader(Reader[Export]):
    facts = Export

    def recognises(self, file: File) -> bool:
        if file.suffix == ".zip":
            return bool(re.search(_MEMBER.encode(), file.head_bytes))
        if file.suffix not in (".yaml", ".yml"):
            return False
        keys = set(_TOP_KEY.findall(file.head))
        return bool(_OWN_KEY.search(file.head)) or any(pair <= keys for pair in _OWN_PAIRS)

    def read(self, file: File) -> Export:
        export = Export()
        if file.suffix != ".zip":
            read_asset(file.text(), file.name, export)
            return export
        for name, content in members(file, lambda name: bool(re.search(rf"(?:^|/){_MEMBER}$", name))):
            try:
                read_asset(decoded(content), f"{file.name}/{name}", export)
            except ForeshockError as error:
                export.unread.append(f"{file.name}/{name} cannot be read: {error}")
        return export

    def nodes(self, found: Sequence[Found[Export]], context: Context) -> Iterable[Node]:
        context.notes += (note for each in found for note in each.facts.unread)
        return linked_nodes(found, context)


READER = SupersetReader()
