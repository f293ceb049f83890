"""The MCP server, through which a coding agent asks before it edits a model."""
