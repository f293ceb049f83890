"""An estate to ask questions of: a dbt project's artifacts, or what the store holds, with their outside consumers."""

from foreshock._project.loading import Project
from foreshock._project.questions import Questions
from foreshock._project.stored import StoredProject

__all__ = ["Project", "Questions", "StoredProject"]
