"""Foreshock inside Airflow. Names load on first use, since every Airflow process imports this package."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ImpactSensor", "gate_task"]

_MODULES = {"ImpactSensor": "sensor", "gate_task": "_policy"}

if TYPE_CHECKING:
    from foreshock_airflow._policy import gate_task
    from foreshock_airflow.sensor import ImpactSensor
else:  # A type checker that saw this would accept any name.

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
