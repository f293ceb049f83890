"""An estate to ask questions of: a dbt project's artifacts, or what the store holds, with their outside consumers."""

from foreshock.project.loading import Project
from foreshock.project.questions import Questions
from foreshock.project.stored import StoredProject

__all__ = ["Project", "Questions", "StoredProject"]
