import io
import zipfile

import pytest

from foreshock._readers.scanning import archives
from support.estates import ask
from support.scanning import beside, scanned, table

TABLES = (
    table("orders", "id, user_id, amount, status, tax, is_test, legacy, spare"),
    table("old_orders", "id, amount"),
    table("users", "id, country, plan_id, spare"),
    table("plans", "id, price"),
)


def relation(name):
    return f"<relation connection='pg' name='{name}' table='[analytics].[{name}]' type='table' />"


def records(parent, *names):
    pairs = [(name.partition(" ")[0], name) for name in names]
    return "".join(
        f"<metadata-record class='column'><remote-name>{remote}</remote-name><local-name>[{local}]</local-name>"
        f"<parent-name>[{parent}]</parent-name></metadata-record>\n"
        for remote, local in pairs
    )


def calculation(name, formula):
    return f"<column name='[{name}]' caption='{name.title()}'><calculation formula='{formula}'/></column>\n"


def source(relations, columns, rest="", kind="postgres", extra=""):
    return f"""<datasource name='ds' formatted-name='Shop data'><connection class='federated'><named-connections>
<named-connection name='pg'><connection class='{kind}' dbname='shop' username='svc' password='hunter2' {extra}/>
</named-connection></named-connections>
{relations}
<metadata-records>{columns}</metadata-records></connection>
{rest}</datasource>"""


def workbook(datasource, **sheets):
    written = "".join(
        f"<worksheet name='{name}'><table><view><datasource-dependencies datasource='ds'>"
        + "".join(f"<column name='[{field}]'/>" for field in fields)
        + "</datasource-dependencies></view></table></worksheet>\n"
        for name, fields in sheets.items()
    )
    zones = f"<zones><zone><zone name='{next(iter(sheets))}'/></zone></zones>"
    return f"""<?xml version='1.0' encoding='utf-8' ?>
<workbook source-build='2024.1'><datasources>{datasource}</datasources>
<worksheets>{written}</worksheets><dashboards><dashboard name='Sales'>{zones}</dashboard></dashboards></workbook>"""


def packaged(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name.replace("_", "."), content)
    return packed.getvalue()


def on(left, right):
    return f"<expression op='='><expression op='{left}'/><expression op='{right}'/></expression>"


ORDERS = records("orders", "id", "user_id", "amount", "status", "tax", "is_test", "legacy", "spare")
USERS = records("users", "id (users)", "country", "plan_id")
SHOP = source(
    f"<relation type='join'><clause type='join'>{on('[orders].[user_id]', '[users].[id]')}</clause>"
    f"{relation('orders')}{relation('users')}</relation>",
    ORDERS + USERS,
    calculation("gross", "[amount] + [tax] // not [spare]&#13;&#10;+ LEN(&quot;[spare]&quot;)")
    + calculation("share", "SUM([gross]) / [Parameters].[spare]")
    + calculation("old", "[legacy] * 2")
    + "<filter class='categorical' column='[is_test]'/>",
)
BOOK = workbook(SHOP, Share=["share"], Map=["country"])
SHARE = "Share (on Sales)"


def affected(root, files, question):
    found = scanned(root, files, "tableau")
    assert found.notes == []
    return {node.name: node for node in ask(beside(root, found, *TABLES), question).report().affected_nodes}


def verdicts(root, files, question):
    files = {"shop.twb": files} if isinstance(files, str) else files
    return {name: str(node.verdict) for name, node in affected(root, files, question).items()}


def breaking(*names):
    return dict.fromkeys(names, "breaks")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("drop orders.tax", breaking(SHARE)),
        ("rename users.country to land", breaking("Map")),
        ("drop users.id", breaking(SHARE, "Map")),
        ("drop orders.is_test", breaking(SHARE, "Map")),
        ("drop orders.legacy", breaking("Old")),
        ("drop orders.spare", {}),
        ("add orders.fresh", {}),
        ("logic orders.amount", {SHARE: "drifts"}),
    ],
)
def test_only_the_worksheets_that_need_a_column_are_affected(tmp_path, question, expected):
    assert verdicts(tmp_path, BOOK, question) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("shop.twb", BOOK),
        ("shop.xml", BOOK),
        ("SHOP.TWB", BOOK.replace("\n", "\r\n").encode("utf-16")),
        ("shop.twbx", packaged(shop_twb=BOOK, extract_hyper="rows")),
    ],
    ids=lambda each: each[:9],
)
def test_evidence_is_at_the_calculation(tmp_path, name, content):
    [evidence] = affected(tmp_path, {name: content}, "drop orders.tax")[SHARE].evidence
    assert evidence.file == name and "[amount] + [tax]" in BOOK.split("\n")[evidence.line - 1]
    assert "the calculation `Gross` (used by `Share`)" in evidence.message


def test_an_unshown_field_is_advisory_and_no_credential_is_kept(tmp_path):
    nodes = scanned(tmp_path, {"shop.twb": BOOK.replace("\n", "")}, "tableau").nodes
    assert [(node.name, node.type) for node in nodes if node.is_advisory] == [("Old", "field")]
    assert "hunter2" not in repr(nodes) and "svc" not in repr(nodes)


def test_a_relationship_counts_only_between_the_tables_in_use(tmp_path):
    names = ("orders", "users", "plans")
    objects = "".join(f"<object id='{n}_1'><properties context=''>{relation(n)}</properties></object>" for n in names)
    links = "".join(
        f"<relationship>{on(*keys)}"
        f"<first-end-point object-id='{a}_1'/><second-end-point object-id='{b}_1'/></relationship>"
        for a, b, *keys in (
            ("orders", "users", "[user_id]", "[id (users)]"),
            ("users", "plans", "[plan_id]", "[id (plans)]"),
        )
    )
    tag = "_.fcp.ObjectModelEncapsulateLegacy.true...object-graph"
    graph = f"<{tag}><objects>{objects}</objects><relationships>{links}</relationships></{tag}>"
    related = source("", ORDERS + USERS + records("plans", "id (plans)", "price"), graph)
    book = workbook(related, Far=["amount", "price"], Near=["amount", "country"], Alone=["amount"])
    assert verdicts(tmp_path, book, "drop orders.user_id") == breaking("Far (on Sales)", "Near")
    assert verdicts(tmp_path, book, "drop users.plan_id") == breaking("Far (on Sales)")


def test_custom_sql_breaks_all_of_its_worksheets_but_its_star_does_not(tmp_path):
    sql = "select *&#13;\nfrom analytics.orders&#13;\nwhere tax &gt;&gt; &lt;[Parameters].[Least]&gt;"
    custom = source(
        f"<relation connection='pg' name='q' type='text'>{sql}</relation>", records("q", "amount", "status")
    )
    book = workbook(custom, A=["amount"], B=["status"])
    assert verdicts(tmp_path, book, "drop orders.spare") == {}
    assert verdicts(tmp_path, book, "drop orders.status") == breaking("B")
    nodes = affected(tmp_path, {"shop.twb": book}, "drop orders.tax")
    assert set(nodes) == {"A (on Sales)", "B"}
    assert book.split("\n")[nodes["B"].evidence[0].line - 1].startswith("where tax")


@pytest.mark.parametrize(
    ("relations", "rest", "verdict"),
    [
        ("<cols><map key='[x]' value='[orders].[tax]'/></cols>", "", "breaks"),
        ("", "<column name='[x]'><calculation class='categorical-bin' column='[tax]'/></column>", "breaks"),
        ("", "<group name='[x]'><groupfilter function='level-members' level='[none:tax:nk]'/></group>", "breaks"),
        ("", calculation("x", "SUM(tax)"), "breaks"),
        ("", calculation("x", "[y]") + calculation("y", "[x] + [tax]"), "breaks"),
        ("", calculation("x", "RAWSQL_INT(&quot;tax + %1&quot;, [id])"), "unproven"),
    ],
)
def test_every_way_for_a_field_to_read_a_column(tmp_path, relations, rest, verdict):
    book = workbook(source(relation("orders") + relations, ORDERS, rest), A=["x"])
    assert verdicts(tmp_path, book, "drop orders.tax") == {"A (on Sales)": verdict}
    assert verdicts(tmp_path, book, "drop orders.spare") == {}


def test_a_union_fills_a_lost_column_with_nulls(tmp_path):
    union = f"<relation name='all' type='union'>{relation('orders')}{relation('old_orders')}</relation>"
    book = workbook(source(union, records("all", "amount", "tax")), A=["amount"], B=["tax"])
    assert verdicts(tmp_path, book, "drop orders.amount") == {"A (on Sales)": "drifts"}
    assert verdicts(tmp_path, book, "drop orders.tax") == breaking("B")


def test_the_connection_gives_the_dialect_and_its_initial_sql_counts(tmp_path):
    first = "one-time-sql='create temporary table t as select tax from analytics.orders'"
    book = workbook(source(relation("orders"), ORDERS, kind="snowflake", extra=first), A=["id"])
    assert {node.dialect for node in scanned(tmp_path, {"shop.twb": book}, "tableau").nodes} == {"snowflake"}
    assert verdicts(tmp_path, book, "drop orders.tax") == breaking("initial SQL of Shop data")


def test_a_spreadsheet_is_no_warehouse_table(tmp_path):
    book = workbook(source(relation("orders"), ORDERS, kind="excel-direct"), A=["id"])
    assert scanned(tmp_path, {"shop.twb": book}, "tableau").nodes == []


PROXY = workbook(
    "<datasource name='ds' caption='Shop data'><connection class='sqlproxy' dbname='Shopdata'>"
    "<relation name='sqlproxy' table='[sqlproxy]' type='table'/></connection>"
    f"{calculation('mine', '[gross] / [status]')}"
    "</datasource>",
    A=["mine"],
)


@pytest.mark.parametrize("column", ["orders.tax", "orders.status", "users.id", "orders.is_test"])
def test_a_worksheet_reads_through_a_published_data_source(tmp_path, column):
    files = {"a.twb": PROXY, "published.tdsx": packaged(shop_tds=SHOP)}
    assert verdicts(tmp_path, files, f"drop {column}")["A (on Sales)"] == "breaks"
    assert verdicts(tmp_path, files, "drop orders.spare") == {}


def test_a_missing_published_data_source_is_noted(tmp_path):
    [note] = scanned(tmp_path, {"a.twb": PROXY}, "tableau").notes
    assert "a.twb uses the published data source `Shop data`" in note


def test_the_fields_of_a_data_source_without_workbooks_block(tmp_path):
    nodes = {node.name: node for node in scanned(tmp_path, {"shop.tds": SHOP}, "tableau").nodes}
    assert {"Old", "country"} <= set(nodes) and not any(node.is_advisory for node in nodes.values())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.twb", BOOK[:300], "line"),
        ("bad.twb", "<!DOCTYPE w [<!ENTITY e SYSTEM 'shop.twb'>]><workbook>&e;</workbook>", "DTD"),
        ("bad.tds", "<datasource>" * 300, "nested"),
        ("bad.twb", "<html/>", "neither a workbook"),
        ("bad.twbx", packaged(shop_twb=BOOK)[:200], "damaged"),
        ("bad.twbx", packaged(notes_txt="x"), "holds no .twb"),
        ("bad.twbx", packaged(shop_twb=" " * (2 << 20)), "more than 1 MB"),
    ],
    ids=lambda each: each[:9] if isinstance(each, str) else "zip",
)
def test_a_damaged_file_is_named_and_the_rest_are_read(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(archives, "MOST_WHOLE_BYTES", 1 << 20)
    found = scanned(tmp_path, {"shop.twb": BOOK, name: content, "sheet.xml": "<workbook xmlns='x'/>"}, "tableau")
    [note] = found.notes
    assert name in note and cause in note
    assert SHARE in {node.name for node in found.nodes}
