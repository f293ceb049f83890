"""Whether a dbt run may go ahead. It knows dbt only as a `Host`, so it judges a run that never starts just as well."""

from foreshock.gate.decide import decide
from foreshock.gate.decision import Caution, Concern, Decision
from foreshock.gate.memory import Memory
from foreshock.gate.run import Host, Run, Stored

__all__ = ["Caution", "Concern", "Decision", "Host", "Memory", "Run", "Stored", "decide"]
