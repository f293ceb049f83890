"""A dbt project on disk: finds its artifacts, loads its estate, and keeps that for the next question."""

from foreshock.project.loading import Project

__all__ = ["Project"]
