"""`foreshock upstream`."""

from foreshock._cli.walking import walk_command

_DETAILS = """With --column, show each step's expression, back to sources or external tables, and what decides the rows
on the way. Without it, the manifest of `dbt parse` is enough.

The run that last produced the table is shown too.

\b
Examples:
  foreshock upstream orders --mat incremental
  foreshock upstream orders --column amount
"""

upstream = walk_command("upstream", "upstream", "List what a table or column is made from.", _DETAILS)
