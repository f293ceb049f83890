"""`foreshock downstream`."""

from foreshock._cli.walking import walk_command

_DETAILS = """With --column, show each step's expression, and where the column decides rows. Without it, the manifest of
`dbt parse` is enough.

\b
Examples:
  foreshock downstream stg_orders --mat incremental
  foreshock downstream stg_orders --column amount
"""

downstream = walk_command("downstream", "downstream", "List what is made from a table or column.", _DETAILS)
