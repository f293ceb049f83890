"""Metabase's serialized YAML, and replies of its API saved as JSON."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from foreshock._estate import Node
from foreshock._readers.metabase.entities import Export, read_json, read_yaml
from foreshock._readers.metabase.linking import linked_nodes
from foreshock._readers.scanning.files import File
from foreshock._readers.scanning.reader import Context, Found, Reader

_SERIALIZED = re.compile(r"^(?:serdes/meta|dataset_query|dashcards)[ \t]*:", re.MULTILINE)
_REPLY = re.compile(
    r'"(?:dataset_query|dashcards|ordered_cards|initial_sync_status|is_full_sync|fk_target_field_id)"\s*:'
    r'|"base_type"\s*:\s*"type/'
)
_SNIPPET_KEYS = ('"content"', '"creator_id"', '"collection_id"', '"archived"')


class MetabaseReader(Reader[Export]):
    facts = Export

    def recognises(self, file: File) -> bool:
        if file.suffix == ".json":
            return bool(_REPLY.search(file.head)) or all(key in file.head for key in _SNIPPET_KEYS)
        return file.suffix in (".yaml", ".yml") and bool(_SERIALIZED.search(file.head))

    def read(self, file: File) -> Export:
        return read_json(file) if file.suffix == ".json" else read_yaml(file)

    def nodes(self, found: Sequence[Found[Export]], context: Context) -> Iterable[Node]:
        return linked_nodes(found, context)


READER = MetabaseReader()
