"""SQL text to scopes (`lower`), and scopes with input columns to uses and outputs (`bind`)."""

from foreshock._sql.scopes import Scopes

__all__ = ["Scopes"]
