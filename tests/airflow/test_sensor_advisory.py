import pytest

from foreshock._alerts.breaks import breaks_of
from foreshock.models import AffectedNode, ImpactReport, Verdict
from foreshock_airflow._checks.finding import Finding


@pytest.mark.parametrize("is_advisory", [False, True])
def test_it_holds_no_sensor_and_alerts_nobody(is_advisory):
    facts = {"id": "q", "name": "q", "tool": "log", "type": "query", "columns": [], "evidence": [], "via": []}
    node = AffectedNode(**facts, depth=1, verdict=Verdict.BREAKS, owner_team=None, is_advisory=is_advisory)
    finding = Finding.at_threshold(ImpactReport(changes=[], affected_nodes=[node]), "a change", "reads")
    assert (finding.status, len(breaks_of(node))) == (("warned", 0) if is_advisory else ("held", 1))
