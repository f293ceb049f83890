"""Seeded edits to the columns of a built project's models."""

import json
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random


@dataclass(frozen=True)
class Model:
    id: str
    path: str
    columns: tuple

    @property
    def selector(self):
        return f"path:{self.path}"


@dataclass(frozen=True)
class Mutation:
    """With only `old` it drops a column, with only `new` it adds one, and with both it renames one."""

    model: Model
    old: str | None = None
    new: str | None = None

    def __str__(self):
        kind = "rename" if self.old and self.new else "drop" if self.old else "add"
        return f"{kind} {' to '.join(filter(None, [self.old, self.new]))} in {self.model.path}"

    def apply(self, project):
        """Wraps the model's query, which changes its columns whatever the SQL inside is like."""
        renamed = f"{self.old} as {self.new}" if self.new else None
        items = [renamed if column == self.old else column for column in self.model.columns]
        if not self.old:
            items.append(f"cast(null as integer) as {self.new}")
        sql = f"select {', '.join(filter(None, items))}\nfrom (\n{project.read(self.model.path)}\n) as unedited\n"
        return project.write({self.model.path: sql.encode()})


def draw_mutations(project, count, seed):
    """Drops, renames and additions in turn. A longer draw starts with the shorter one."""
    random = Random(seed)
    drops, renames, additions = [], [], []
    for model, nearby in _models_with_readers(project):
        fresh = "brand_new"
        clashing = sorted(nearby - set(model.columns))
        drops += [Mutation(model, old=column) for column in model.columns]
        renames += [Mutation(model, column, random.choice([fresh, *clashing])) for column in model.columns]
        additions += [Mutation(model, new=name) for name in [fresh, *clashing]]
    kinds = [cycle(random.sample(each, len(each))) for each in (drops, renames, additions)]
    return [next(kind) for kind in islice(cycle(kinds), count)]


def _models_with_readers(project):
    """Each built model that another reads, with the column names that meet its own there, and so may clash."""
    manifest = json.loads(project.read("target/manifest.json"))
    nodes = manifest["nodes"]
    columns = {id: project.columns(node["alias"]) for id, node in nodes.items() if id.startswith(("model.", "seed."))}
    for id in sorted(columns):
        readers = [child for child in manifest["child_map"][id] if child.startswith("model.")]
        if id.startswith("model.") and columns[id] and readers:
            beside = [parent for reader in readers for parent in manifest["parent_map"][reader]]
            nearby = {name for other in readers + beside for name in columns.get(other, ())}
            yield Model(id, nodes[id]["original_file_path"], tuple(columns[id])), nearby
