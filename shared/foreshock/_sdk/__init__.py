"""With this a job states what it reads and writes. Nothing here may fail that job, or slow its start."""

from foreshock._sdk.stating import Job, job

__all__ = ["Job", "job"]
