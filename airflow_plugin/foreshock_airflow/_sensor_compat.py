"""The names that the sensor needs, from where each version of Airflow keeps them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foreshock_airflow._compat import AIRFLOW_3, VERSION

if TYPE_CHECKING or AIRFLOW_3:
    from airflow.sdk import BaseOperatorLink, BaseSensorOperator, PokeReturnValue
else:
    from airflow.models.baseoperatorlink import BaseOperatorLink
    from airflow.sensors.base import BaseSensorOperator, PokeReturnValue

if TYPE_CHECKING or VERSION >= (3, 2):
    from airflow.sdk import exceptions
    from airflow.sdk.configuration import conf
else:
    from airflow.configuration import conf

    from airflow import exceptions

__all__ = ["BaseOperatorLink", "BaseSensorOperator", "PokeReturnValue", "conf", "exceptions"]
