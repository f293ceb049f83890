from types import SimpleNamespace

import pytest

from foreshock._readers.dbt.undeclared import undeclared_parents


@pytest.mark.parametrize(
    ("code", "parents"),
    [
        ("select 1 FROM Prod.Orders", ["orders"]),
        ('select 1 from x join "lake"."prod"."orders" on true', ["orders"]),
        ("select 1 from `lake.prod.orders`", ["orders"]),
        ("select 1 from {{ target.schema }}.orders", ["orders"]),
        ("select 1 from other.orders -- once from prod.orders", []),
        ("select extract(day from o.created) from orders", []),
    ],
)
def test_a_table_named_outright_is_a_parent(code, parents):
    resources = {
        "orders": SimpleNamespace(relation_name='"lake"."prod"."orders"', raw_code="select 1 from prod.orders"),
        "reader": SimpleNamespace(relation_name=None, raw_code=code),
    }
    assert undeclared_parents(resources) == {"orders": [], "reader": parents}
