"""Whether a dbt run may go ahead. It knows dbt only as a `Host`, so it judges a run that never starts just as well."""

from foreshock._gate.decide import decide
from foreshock._gate.decision import Caution, Concern, Decision
from foreshock._gate.memory import Memory
from foreshock._gate.run import Host, Run, Stored

__all__ = ["Caution", "Concern", "Decision", "Host", "Memory", "Run", "Stored", "decide"]
