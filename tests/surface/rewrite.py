"""Writes surface.txt and the JSON Schema of foreshock.yml from the code: `python tests/surface/rewrite.py`."""

import sys
from pathlib import Path

sys.path.extend(str(Path(__file__).parents[2] / each) for each in ("tests", "examples"))

from surface.config_schema import SCHEMA, schema_text
from surface.deriving import derived
from surface.listing import LISTING, as_text, promises

SCHEMA.write_text(schema_text())
old, new = LISTING.read_text(), as_text(derived())
LISTING.write_text(new)
for sign, lines in (("REMOVED", promises(old) - promises(new)), ("added", promises(new) - promises(old))):
    sys.stdout.writelines(f"{sign} {line}\n" for line in sorted(lines))
