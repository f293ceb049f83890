"""The REST API. One app serves under `foreshock serve` and inside Airflow; a host supplies `Access` and `Service`."""

from foreshock.server.access import Access, Caller, Keys, OwnAccess, presented_secret
from foreshock.server.app import create_app
from foreshock.server.problems import Refusal
from foreshock.server.service import Service

__all__ = ["Access", "Caller", "Keys", "OwnAccess", "Refusal", "Service", "create_app", "presented_secret"]
