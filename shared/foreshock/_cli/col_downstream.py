"""`foreshock col-downstream`, for people who come from dbt-walker."""

from foreshock._cli.walking import walk_command

_DETAILS = """\b
Examples:
  foreshock col-downstream stg_orders --column amount
"""

col_downstream = walk_command(
    "col-downstream", "downstream", "The same as `downstream --column`.", _DETAILS, needs_column=True
)
