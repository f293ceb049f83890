"""What a log may leave out."""

from foreshock._estate import Doubt

_FORMATTED = "set `spark.sql.ui.explainMode=formatted`"
_DECLARE = "report its lineage through OpenLineage, or declare it"

DOUBTS = {
    "unfinished": Doubt("its event log ends before the run does", "scan the log of a finished run"),
    "failed": Doubt("its run failed, so its later queries are not in the log", "scan the log of a run that succeeded"),
    "compacted": Doubt(
        "its event log was compacted, which removes finished queries",
        "scan it before the history server compacts it",
    ),
    "parts": Doubt("a part of its event log is missing or cut", "scan all of the log's folder"),
    "fields": Doubt(
        "Spark shortened a list of columns in its plan",
        f"{_FORMATTED}, and raise `spark.sql.debug.maxToStringFields`",
    ),
    "location": Doubt(
        "its plan does not show all the paths that it reads",
        f"{_FORMATTED}, and read one folder or a catalog table",
    ),
    "source": Doubt("its plan does not name a table that it reads", _DECLARE),
    "target": Doubt("its plan does not name a table that it writes", _DECLARE),
    "query": Doubt("its log does not show the query behind one of its writes", _DECLARE),
    "plan": Doubt("its log has a query without `sparkPlanInfo`", "scan the log as Spark wrote it"),
    "depth": Doubt("one of its plans is nested too deeply to read", _DECLARE),
}
"""The gravest first."""
