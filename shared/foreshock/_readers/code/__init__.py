"""Notebooks and Python files. The code is parsed, never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from foreshock._estate import Node
from foreshock._readers.code.facts import Code
from foreshock._readers.scanning import Context, File, Found, Reader
from foreshock.errors import ForeshockError

MOST_CHARACTERS = 2 << 20
_DATABRICKS = re.compile(r"(?:#|--) Databricks notebook source")
_DBT_MODEL = re.compile(r"^def model\(\s*dbt\b", re.MULTILINE)
_MAY_READ = re.compile(
    r"(?i:\b(?:select|insert\s+(?:into|overwrite)|delete\s+from|merge\s+into)\b|\bupdate\s+\S+\s+set\b)"
    r"|read_sql|read_gbq|\.table\(|\.sql\(|dbtable|\.jdbc\(|sqlalchemy|sqlmodel|__tablename__|Column\(|mapped_column"
)


class CodeReader(Reader[Code]):
    facts = Code

    def recognises(self, file: File) -> bool:
        if file.suffix == ".ipynb":
            return ".ipynb_checkpoints" not in file.path.parts
        if file.suffix == ".py":
            return not _DBT_MODEL.search(file.head)
        return file.suffix == ".sql" and bool(_DATABRICKS.match(file.head))

    def read(self, file: File) -> Code:
        text = file.text()
        is_notebook = file.suffix == ".ipynb" or bool(_DATABRICKS.match(text))
        if not is_notebook and not _MAY_READ.search(text):
            return Code()
        from foreshock._readers.code import notebooks
        from foreshock._readers.code.analysis import analysed

        read = (
            notebooks.jupyter if file.suffix == ".ipynb" else notebooks.databricks if is_notebook else notebooks.script
        )
        document = read(text)
        if len(document.source) > MOST_CHARACTERS:
            raise ForeshockError(f"it holds more than {MOST_CHARACTERS >> 20} MB of code")
        return analysed(document, is_notebook)

    def damage(self, file: File, facts: Code) -> str:
        if file.suffix != ".py" or facts.statements or facts.chains or facts.mapped or facts.mentions:
            return ""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Such as for an invalid escape, which is no damage.
                ast.parse(file.text())
        except (SyntaxError, ValueError) as error:
            return f"line {getattr(error, 'lineno', None) or 1} is not valid Python"
        return ""

    def nodes(self, found: Sequence[Found[Code]], context: Context) -> Iterator[Node]:
        from foreshock._readers.code.mappings import mapping_nodes
        from foreshock._readers.code.nodes import code_nodes

        yield from code_nodes(found, context)
        yield from mapping_nodes(found, context)


READER = CodeReader()
