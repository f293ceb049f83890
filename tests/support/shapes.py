"""The fields of types and values, as pairs of an object's path and one field of it."""

import msgspec
from msgspec import inspect as types

_OBJECTS = (types.StructType, types.NamedTupleType, types.DataclassType, types.TypedDictType)


class Shapes:
    """A type is listed once: under its own name if `is_named` holds for it, else where it is first met."""

    def __init__(self, is_named=lambda cls: False):
        self.found, self._is_named, self._first = set(), is_named, {}

    def of_type(self, kind, path):
        """Its name in brief. The fields of the objects within it are added to `found`."""
        match kind := kind if isinstance(kind, types.Type) else types.type_info(kind):
            case types.Metadata():
                return self.of_type(kind.type, path)
            case types.UnionType():
                return "|".join(sorted(self.of_type(each, path) for each in kind.types))
            case types.CollectionType():
                return f"[{self.of_type(kind.item_type, f'{path}[]')}]"
            case types.TupleType():
                return f"[{' '.join(self.of_type(each, f'{path}[{n}]') for n, each in enumerate(kind.item_types))}]"
            case types.DictType():
                return f"{{*:{self.of_type(kind.value_type, f'{path}.*')}}}"
            case types.LiteralType():
                return self._words(path, kind.values)
            case types.EnumType():
                named = self._is_named(kind.cls) and kind.cls.__name__
                word = self._words(named or path, [each.value for each in kind.cls])
                return named or word
            case _ if isinstance(kind, _OBJECTS):
                return self._object(kind, path)
        return type(kind).__name__.removesuffix("Type").lower().replace("none", "null")

    def of_value(self, value, path):
        """Typed parts are read from their types, so that an empty list in them hides nothing."""
        if isinstance(value, msgspec.Struct) or hasattr(value, "__dataclass_fields__"):
            self.of_type(type(value), path)
        elif isinstance(value, dict):
            for key, each in value.items():
                self.found.add((path, key))
                self.of_value(each, f"{path}.{key}")
        elif isinstance(value, (list, tuple)):
            for each in value:
                self.of_value(each, f"{path}[]")

    def _words(self, path, words):
        self.found.update((path, f'"{word}"') for word in words)
        return "word"

    def _object(self, kind, path):
        named = self._is_named(kind.cls) and kind.cls.__name__
        if kind.cls in self._first:
            if not named and self._first[kind.cls] != path:
                self.found.add((path, f"(as={self._first[kind.cls]})"))
            return named or "{}"
        path = self._first[kind.cls] = named or path
        is_array = getattr(kind, "array_like", isinstance(kind, types.NamedTupleType))
        for place, field in enumerate(kind.fields):
            name = f"{place}={field.encode_name}" if is_array else field.encode_name
            self.found.add((path, f"{name}:{self.of_type(field.type, f'{path}.{name}')}"))
        if shorthand := getattr(kind.cls, "shorthand", None):
            self.found.add((path, f"(alone={shorthand})"))
        return named or "{}"
