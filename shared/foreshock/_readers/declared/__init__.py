"""Consumers that state what they read and write: in a small YAML file, or through the SDK."""

from foreshock._readers.declared.files import DeclaredFiles

READER = DeclaredFiles()
