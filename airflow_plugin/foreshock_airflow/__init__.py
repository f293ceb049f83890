"""Foreshock inside Airflow."""
