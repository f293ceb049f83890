"""The schema language that JSON Schema and OpenAPI share, read into shapes."""
