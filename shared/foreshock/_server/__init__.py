"""The REST API. One app serves under `foreshock serve` and inside Airflow; a host supplies `Access` and `Service`."""

from foreshock._server.access import Access, Caller, Keys, OwnAccess, presented_secret
from foreshock._server.app import create_app
from foreshock._server.problems import Refusal
from foreshock._server.service import Service

__all__ = ["Access", "Caller", "Keys", "OwnAccess", "Refusal", "Service", "create_app", "presented_secret"]
