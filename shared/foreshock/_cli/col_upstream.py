"""`foreshock col-upstream`, for people who come from dbt-walker."""

from foreshock._cli.walking import walk_command

_DETAILS = """\b
Examples:
  foreshock col-upstream orders --column amount
"""

col_upstream = walk_command("col-upstream", "upstream", "The same as `upstream --column`.", _DETAILS, needs_column=True)
