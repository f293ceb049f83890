"""Results, laid out for people."""

from foreshock._report.style import printable
from foreshock._report.text import describe_change, render_text

__all__ = ["describe_change", "printable", "render_text"]
