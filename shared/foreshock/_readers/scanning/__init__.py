"""Finds what other tools leave behind, by its content, and has each kind read into nodes."""

from foreshock._readers.scanning.files import File
from foreshock._readers.scanning.reader import Context, Found, Reader

__all__ = ["Context", "File", "Found", "Reader"]
