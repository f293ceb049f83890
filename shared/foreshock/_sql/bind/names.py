"""Name resolution: which column a name means, by the dialect's rules."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field

from foreshock._sql import ir
from foreshock._sql.bind.values import NOTHING, Loss, Named, Opening, Relation, Value, combine, word_digest
from foreshock._sql.binding import Fault, FaultKind, Reading, split_origin
from foreshock._sql.dialects import Aliases, Rules

_NO_ALIASES = (Aliases.NEVER, Aliases.NEVER)
_COLUMNS_FIRST = (Aliases.AFTER_COLUMNS, Aliases.NEVER)
_BEFORE_GROUPING = ("FROM", "JOIN", "WHERE", "GROUP BY")


@dataclass(slots=True)
class Frame:
    """What one SELECT can name."""

    outer: Frame | None
    clause: str = "FROM"
    relations: list[Relation] = field(default_factory=list)
    """What bare names and `*` see."""
    tables: dict[str, list[Relation]] = field(default_factory=dict)
    """By alias. Two tables of one name in different schemas share an entry."""
    entered: list[Value] = field(default_factory=list)
    """The rows of each source so far, though USING may have merged their relations."""
    aliases: dict[str, tuple[Value, str]] = field(default_factory=dict)
    """The SELECT list's own names so far, each with its kind."""
    named: Container[str] = ()
    """All of the SELECT list's aliases, where a later one hides an outer query's column."""
    output: Relation | None = None
    preferred: dict[str, list[Relation]] = field(default_factory=dict)
    """For a name that USING merged, or that UNNEST gave, where to look before all else."""
    early_alias: Callable[[str], Value | None] | None = None
    """Binds one of the SELECT list's aliases for the FROM clause, where the dialect allows that."""
    grouped: bool = False
    keys: Sequence[Value] = ()
    """Of GROUP BY."""
    outer_join: bool = False
    """Whether the source that is being bound is joined RIGHT or FULL."""

    def outward(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.outer


@dataclass(slots=True)
class _Search:
    """What a look-up has passed on its way outward."""

    ref: ir.Ref
    key: str
    clause: str
    possible: list[Value] = field(default_factory=list)
    loss: Loss | None = None
    passed: list[Relation] = field(default_factory=list)
    other_case: Named | None = None


class Names:
    """`unchanged` says that this very SQL ran before the change, which proves what its names meant then."""

    def __init__(self, rules: Rules, unchanged: bool) -> None:
        self.rules = rules
        self.unchanged = unchanged
        self.faults: list[Fault] = []
        self.readings: list[Reading] = []

    def fault(
        self,
        kind: FaultKind,
        name: str,
        clause: str,
        at: int,
        blame: Sequence[Value] = (),
        detail: str = "",
        unless: str = "",
    ) -> None:
        tables = {split_origin(column)[0] for value in blame if value.change for column in value.origins}
        self.faults.append(Fault(kind, name, clause, at, tuple(sorted(tables)), detail, unless))

    def refuse_duplicates(self, relation: Relation, at: int) -> None:
        for key in dict.fromkeys(column.key for column in relation.columns):
            if len(same := relation.find(key)) > 1:
                self.fault("duplicate", same[0].name, "SELECT", at, [column.value for column in same])

    def refuse_short_list(self, relation: Relation, names: tuple[str, ...], at: int) -> None:
        if not names or self.rules.short_column_lists:
            return
        if (relation.growth and self.unchanged) if relation.openings else len(names) < len(relation.columns):
            unless = "the catalog is out of date" if relation.dated and not self.unchanged else ""
            self.fault("width", names[-1], "FROM", at, detail="ends a list that must name every column", unless=unless)

    def resolve(self, ref: ir.Ref, frame: Frame, alone: bool = False) -> Named:
        """`alone`: the name is a whole grouping or sorting key.

        In `select city from riders where id not in (select id from bans)`, the inner `id` is the rider's
        as soon as `bans` has none.
        """
        found = self._at_hand(ref, frame, alone)
        if found is None:
            found, rest = self._column(ref, frame, alone)
            for key in rest:
                found = self.member(found.value, key, ref, frame.clause)
        value = found.value
        if value.column:
            self.readings.append(Reading(value.column, frame.clause, ref.at))
        return found

    def table(self, ref: ir.Ref, frame: Frame) -> Relation | None:
        """What `t` means in `t.*`."""
        return next(
            (level.tables[ref.parts[-1]][0] for level in frame.outward() if ref.parts[-1] in level.tables), None
        )

    def member(self, value: Value, key: str, ref: ir.Ref, clause: str) -> Named:
        if value.fields is None:
            return Named(key, key, combine(word_digest(key.lower()), [value]))
        fields = value.fields
        # Field names ignore case in every dialect that has structs.
        known = next((column for column in fields.columns if column.key.lower() == key.lower()), None)
        return known or self.column_of([fields], ir.Ref((key,), ref.at), clause)

    def column_of(self, relations: Sequence[Relation], ref: ir.Ref, clause: str) -> Named:
        """A name that only these relations can supply, as in USING or EXCLUDE."""
        search = _Search(ref, ref.parts[-1], clause)
        return self._among(relations, search) or self._give_up(search)

    def all_named(self, relation: Relation, ref: ir.Ref, clause: str) -> list[Named]:
        """Every column of that name, of which there must be one."""
        found = list(relation.find(ref.parts[-1])) or [self.column_of([relation], ref, clause)]
        if len(found) > 1 and not self.rules.excludes_repeated_names:
            self.fault("ambiguous", found[0].name, clause, ref.at, [column.value for column in found])
        self.readings += [Reading(column.value.column, clause, ref.at) for column in found if column.value.column]
        return found

    def _at_hand(self, ref: ir.Ref, frame: Frame, alone: bool) -> Named | None:
        """Most names mean an unchanged column of one table of their own FROM clause, which takes no search."""
        parts = ref.parts
        if len(parts) == 2:
            relations = frame.tables.get(parts[0], [])
        elif len(parts) > 2 or frame.preferred or parts[0] in frame.tables:
            return None
        else:
            visibility = self.rules.aliases.get(frame.clause, _NO_ALIASES)[not alone]
            relations = frame.relations if visibility in _COLUMNS_FIRST else []
        found = relations[0].find(parts[-1]) if len(relations) == 1 else ()
        return found[0] if len(found) == 1 and not found[0].value.change else None

    def _column(self, ref: ir.Ref, frame: Frame, alone: bool) -> tuple[Named, Sequence[str]]:
        parts = ref.parts
        for place in range(1, min(len(parts), 4)):
            search = None
            if place == 2 and self._has_struct(parts[0], frame):
                break  # In `event.user.id`, `user` is a field, though a table may go by that name.
            for level in frame.outward():
                if relations := level.tables.get(parts[place - 1]):
                    search = search or _Search(ref, parts[place], frame.clause)
                    # Which schema was meant does not matter for the rare tables that share a name.
                    found = self._among([r for r in relations if r.find(search.key)][:1] or relations, search)
                    if found:
                        return found, parts[place + 1 :]
                    if search.possible or not self.rules.qualified_names_look_outward:
                        break
            if search and not self._is_struct(parts[0], frame, search):
                return self._give_up(search), parts[place + 1 :]
        return self._bare(_Search(ref, parts[0], frame.clause), frame, alone), parts[1:]

    @staticmethod
    def _has_struct(key: str, frame: Frame) -> bool:
        return any(column.value.fields for relation in frame.relations for column in relation.find(key))

    def _is_struct(self, key: str, frame: Frame, search: _Search) -> bool:
        """In `orders.total`, `orders` may be a struct column as well as the table."""
        return not search.loss and not search.possible and self._has_struct(key, frame)

    def _bare(self, search: _Search, frame: Frame, alone: bool) -> Named:
        key = search.key
        level: Frame | None = frame
        while level:
            visibility = self._visibility(level, search, level is frame, alone)
            if visibility is Aliases.FIRST and (found := self._output(level, search)):
                return found
            if key in level.tables and self.rules.range_variables_win:
                return Named(key, key, level.tables[key][0].as_value())
            found = self._among(level.preferred.get(key) or level.relations, search)
            if not found and visibility is not Aliases.NEVER and key in level.aliases:
                found = self._alias(level, search)
            if not found and level.early_alias and not search.possible and (value := level.early_alias(key)):
                found = Named(key, key, value)
            if found:
                if level is not frame and search.loss:
                    self._check_outer(level, search)
                return found
            if search.loss and visibility is not Aliases.NEVER and level.clause == "SELECT" and key in level.named:
                break  # An alias that is not defined yet hides the outer query's column.
            level = level.outer
        if self.rules.rows_as_values and not search.possible and (row := self.table(ir.Ref((key,), 0), frame)):
            return Named(key, key, row.as_value())
        return self._give_up(search)

    def _visibility(self, level: Frame, search: _Search, own: bool, alone: bool) -> Aliases:
        """How the aliases of `level` rank for this name. `own`: the name stands in that very SELECT."""
        visibility = self.rules.aliases.get(level.clause, _NO_ALIASES)[not (alone and own)]
        within = search.ref.within
        if level.clause == "SELECT" and (within or not own) and not self.rules.nested_lateral_aliases:
            return Aliases.NEVER
        if within == "aggregate" and level.clause in self.rules.aggregates_see_no_aliases:
            return Aliases.NEVER
        if visibility is Aliases.UNLESS_GROUPED:
            columns = [column.value.digest for relation in level.relations for column in relation.find(search.key)]
            ambiguous = len(columns) > 1 and self.rules.ambiguity_hides_aliases
            wins = search.key in level.aliases and not ambiguous and all(k.digest not in columns for k in level.keys)
            visibility = Aliases.FIRST if wins else Aliases.AFTER_COLUMNS
        return Aliases.AFTER_COLUMNS if visibility is Aliases.FIRST and within == "aggregate" else visibility

    def _check_outer(self, level: Frame, search: _Search) -> None:
        """A name that lost its column has found the outer query's, where it may not be allowed."""
        detail, within = "It would mean the outer query's column", search.ref.within
        if level.clause == "FROM" and level.outer_join:
            self._missing(search, f"{detail}, across a RIGHT or FULL join")
        elif within == "aggregate" and level.clause in _BEFORE_GROUPING:
            self._missing(search, f"{detail}, which {level.clause} cannot aggregate")
        elif level.clause not in _BEFORE_GROUPING and (within == "aggregate" or level.grouped):
            self._missing(search, detail, "the outer query's grouping allows that")

    def _output(self, level: Frame, search: _Search) -> Named | None:
        found = level.output.find(search.key) if level.output else ()
        distinct = {column.value.digest: column.value for column in found}
        if len(distinct) > 1 and not self.rules.renames_duplicates:
            self.fault("ambiguous", found[0].name, search.clause, search.ref.at, list(distinct.values()))
        elif search.key in level.aliases:
            return Named(search.key, search.key, level.aliases[search.key][0])
        elif len(found) > 1:
            return None  # DuckDB then looks among the input columns, where the name is ambiguous.
        return found[-1] if found else None

    def _alias(self, level: Frame, search: _Search) -> Named | None:
        value, kind = level.aliases[search.key]
        if kind not in ("scalar", "subquery") and (
            level.clause in _BEFORE_GROUPING or search.ref.within in ("aggregate", kind)
        ):
            return None
        if search.loss and level.clause == "SELECT" and (level.grouped or kind == "subquery"):
            self._missing(search, "It would mean the alias of that name", "the warehouse allows that alias here")
        return Named(search.key, search.key, combine(0, [*search.possible, value]) if search.possible else value)

    def _among(self, relations: Sequence[Relation], search: _Search) -> Named | None:
        key = search.key
        found = relations[0].find(key) if len(relations) == 1 else [c for r in relations for c in r.find(key)]
        if not found:
            self._note_absence(relations, search)
            return None
        column = found[0]
        if len(found) > 1:
            self.fault("ambiguous", column.name, search.clause, search.ref.at, [each.value for each in found])
        elif column.value.change == "added" and self.unchanged and self._had_it_before(relations, key):
            self.fault("ambiguous", column.name, search.clause, search.ref.at, [column.value])
        if search.possible:
            value = combine(0, [*search.possible, column.value])
            value.column = search.possible[0].column
            return Named(column.name, key, value)
        return column

    def _had_it_before(self, relations: Sequence[Relation], key: str) -> bool:
        """A name that worked before its column was added must have meant one of the unknown columns."""
        return any(each.open_to(key) and not (self.rules.renames_duplicates and each.find(key)) for each in relations)

    def _note_absence(self, relations: Sequence[Relation], search: _Search) -> None:
        lower = search.key.lower()
        loser = next((relation for relation in relations if lower in relation.lost), None)
        openings: list[Opening] = []
        for relation in relations:
            search.passed.append(relation)
            # Had a neighbour supplied the name too, the query would have been ambiguous before.
            if not (loser and loser is not relation and loser.lost[lower].certain and self.unchanged):
                openings += relation.open_to(lower)
            if relation is loser and loser.lost[lower].certain and self.unchanged:
                # Nor can it come from a function or a pivot beside it.
                openings = [opening for opening in openings if opening.table]
            if self.rules.folds_to and not search.other_case:
                search.other_case = next((column for column in relation.columns if column.key.lower() == lower), None)
        if loser and not search.loss:
            search.loss = loser.lost[lower]
        search.possible += [opening.value_of(lower) for opening in openings]

    def _give_up(self, search: _Search) -> Named:
        key, possible = search.key, search.possible
        if search.other_case and not possible:
            self.fault("case", key, search.clause, search.ref.at, detail=search.other_case.name)
            return search.other_case
        if search.loss:
            self._missing(search, unless="another table here, whose columns are unknown, has it" if possible else "")
        elif key.lower() in self.rules.builtin_names or self._is_sequence(search.ref):
            possible = possible or [Value(frozenset(), word_digest(key))]
        elif not possible:
            dated = any(relation.dated for relation in search.passed)
            self._missing(search, unless="it was added since the catalog was made" if dated else "")
        if len(possible) == 1:
            return Named(key, key, possible[0])
        self.readings += [Reading(value.column, search.clause, search.ref.at) for value in possible if value.column]
        return Named(key, key, combine(0, possible) if possible else NOTHING)

    def _is_sequence(self, ref: ir.Ref) -> bool:
        return ref.parts[-1].lower() == "nextval" and "nextval" in self.rules.builtin_names

    def _missing(self, search: _Search, detail: str = "", unless: str = "") -> None:
        tables = (search.loss.table,) if search.loss else ()
        origins = {each for relation in search.passed for column in relation.columns if (each := column.value.column)}
        searched = tuple(sorted({split_origin(each)[0] for each in origins}))
        fault = Fault("missing", search.key, search.clause, search.ref.at, tables, detail, unless, searched=searched)
        self.faults.append(fault)
