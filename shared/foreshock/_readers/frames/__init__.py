"""Python code that works on data frames, written as SQL for the binder to judge. The code is parsed, never run.

The caller says where frames come from, with `Given` objects, and which frame is the result.
"""

from foreshock._readers.frames.sessions import session
from foreshock._readers.frames.statements import Program
from foreshock._readers.frames.values import Call, Const, Given, Kind, Unclear, Unreadable, Value, unknown

__all__ = ["Call", "Const", "Given", "Kind", "Program", "Unclear", "Unreadable", "Value", "session", "unknown"]
