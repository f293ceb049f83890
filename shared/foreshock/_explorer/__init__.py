"""The lineage page: its answers, its offline snapshot, and the web page itself."""
