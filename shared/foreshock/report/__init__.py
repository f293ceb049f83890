"""Results, laid out for people."""

from foreshock.report.style import printable
from foreshock.report.text import describe_change, render_text

__all__ = ["describe_change", "printable", "render_text"]
