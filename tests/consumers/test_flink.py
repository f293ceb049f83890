import pytest

from foreshock._estate import split_name
from support.estates import ask
from support.scanning import beside, scanned, table

TABLES = (
    table("orders", "id int, customer_id int, status text, total numeric, note text, placed_at timestamp, tax int"),
    table("customers", "id int, name text, status text, note text"),
)
JDBC = "'connector' = 'jdbc', 'url' = 'jdbc:postgresql://db:5432/shop', 'table-name' = 'analytics.{}'"
DECLARED = f"""CREATE TABLE o (
  id INT,
  customer_id INT,
  `status` STRING COMMENT 'open, or paid',
  total DECIMAL(10, 2),
  note STRING,
  placed_at TIMESTAMP(3),
  tax INT,
  gross AS total + tax,
  seen AS PROCTIME(),
  op STRING METADATA FROM 'row_kind' VIRTUAL,
  WATERMARK FOR placed_at AS placed_at - INTERVAL '5' SECOND
) WITH ({JDBC.format("orders")});
CREATE TABLE c (id INT PRIMARY KEY NOT ENFORCED, name STRING, status STRING, note STRING)
WITH ({JDBC.format("customers")});
CREATE TABLE sink (a STRING, b DECIMAL(10, 2)) WITH ('connector' = 'kafka', 'topic' = 'totals', 'format' = 'json');
"""


def reached(root, files, question):
    found = scanned(root, files if isinstance(files, dict) else {"job.sql": files}, "sql_files")
    return {node.id: node for node in ask(beside(root, found, *TABLES), question).report().affected_nodes}


def needed(root, text):
    """The columns without which a job breaks, and those that leave it unproven, with a `?`."""
    world = beside(root, scanned(root, {"job.sql": text}, "sql_files"), *TABLES)
    return {
        f"{each.name[0]}.{column.name}{'?' * (node.verdict == 'unproven')}"
        for each in TABLES
        for column in each.columns
        for node in ask(world, f"drop {each.name}.{column.name}").report().affected_nodes
        if node.type == "job" and node.verdict in ("breaks", "unproven")
    }


@pytest.mark.parametrize(
    ("statements", "columns"),
    [
        ("INSERT INTO sink SELECT status, total FROM o", "o.status o.total"),
        ("INSERT INTO sink (b) SELECT gross FROM o WHERE op = '+I'", "o.total o.tax"),
        ("CREATE VIEW v AS SELECT * FROM o; INSERT INTO sink SELECT v.note, 1 FROM v", "o.note"),
        ("SELECT * FROM c, o", "c.id c.name c.status c.note o.id o.customer_id o.status o.total o.note o.tax"),
        (
            "INSERT INTO sink SELECT k.status, total FROM o JOIN c FOR SYSTEM_TIME AS OF o.seen AS k "
            "ON k.id = o.customer_id",
            "c.id c.status o.total o.customer_id",
        ),
        (
            "INSERT INTO sink SELECT CAST(window_end AS STRING), SUM(total) "
            "FROM TABLE(HOP(TABLE o, DESCRIPTOR(placed_at), INTERVAL '1' MINUTE, INTERVAL '1' DAY(3))) "
            "GROUP BY window_start, window_end",
            "o.total",
        ),
        (
            "SELECT window_start FROM SESSION(DATA => TABLE o PARTITION BY customer_id, "
            "TIMECOL => DESCRIPTOR(placed_at), GAP => INTERVAL '5' MINUTES)",
            "o.customer_id",
        ),
        ("SELECT word FROM o, LATERAL TABLE(split(note)) AS t(word)", "o.note"),
        (
            "EXECUTE STATEMENT SET BEGIN INSERT INTO sink SELECT note, 1 FROM o; "
            "INSERT INTO sink SELECT name, 2 FROM c; END",
            "o.note c.name c.id",
        ),
        ("CREATE TABLE p (a INT) WITH ('connector' = 'print')\nINSERT INTO p SELECT id FROM o", "o.id"),
        ("CREATE TABLE again WITH ('scan.fetch-size' = '9') LIKE o; SELECT tax FROM again", "o.tax"),
    ],
)
def test_a_job_needs_what_is_left_after_pushdown(tmp_path, statements, columns):
    assert needed(tmp_path, f"{DECLARED}{statements};") == {"o.placed_at", *columns.split()}


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ("'connector'='jdbc', 'url'='jdbc:postgresql://h/shop', 'table-name'='t'", "shop public t"),
        ("'connector'='jdbc', 'url'='jdbc:postgresql://h/shop?currentSchema=m', 'table-name'='t'", "shop m t"),
        ("'connector'='jdbc', 'url'='jdbc:postgresql://h/${db}', 'table-name'='m.t'", "m t"),
        ("'connector'='jdbc', 'url'='jdbc:sqlserver://h:1433;databaseName=shop', 'table-name'='t'", "shop dbo t"),
        ("'connector.type'='jdbc', 'connector.url'='jdbc:mysql://h/shop', 'connector.table'='t'", "shop t"),
        ("'connector'='postgres-cdc', 'database-name'='shop', 'schema-name'='m', 'table-name'='t'", "shop m t"),
        ("'connector'='upsert-kafka', 'topic'='shop.events'", "kafka://shop.events"),
        ("'connector'='filesystem', 'path'='s3a://lake/t/'", "s3://lake/t"),
    ],
)
def test_a_connector_names_the_real_table(tmp_path, options, name):
    text = f"CREATE TABLE x (a INT) WITH ({options}); INSERT INTO x SELECT a FROM x;"
    (job,) = scanned(tmp_path, {"job.sql": text}, "sql_files").nodes
    assert [split_name(each) for each in (*job.parents, *job.writes)] == [name.split()] * 2


@pytest.mark.parametrize(
    ("more", "columns"),
    [
        ("'format' = 'json'", {"c.id"}),
        ("'format' = 'json', 'json.fail-on-missing-field' = 'true'", {"c.id", "c.note"}),
        ("'format' = 'csv'", {"c.id", "c.note"}),
        ("'format' = 'homemade'", {"c.id", "c.note?"}),
    ],
)
def test_the_format_says_whether_an_unused_column_matters(tmp_path, more, columns):
    options = f"'connector' = 'other', 'table-name' = 'customers', {more}"
    assert needed(tmp_path, f"CREATE TABLE x (id INT, note STRING) WITH ({options}); SELECT id FROM x;") == columns


def test_a_sink_needs_all_that_it_declares(tmp_path):
    assert needed(tmp_path, f"{DECLARED}INSERT INTO c (id) VALUES (1);") == {"c.id", "c.name", "c.status", "c.note"}


def test_a_change_passes_through_a_topic_and_evidence_is_in_the_init_script(tmp_path):
    files = {
        "init.sql": DECLARED,
        "totals.sql": "INSERT INTO sink SELECT status, total FROM o;",
        "next/alerts.sql": "CREATE TABLE t (a STRING, b INT) WITH ('connector'='kafka', 'topic'='totals', "
        "'format'='json'); SELECT b FROM t;",
    }
    (evidence,) = reached(tmp_path, files, "drop orders.status")["flink.totals.sql.sink"].evidence
    assert (evidence.file, evidence.line) == ("init.sql", 4)
    assert "flink.next/alerts.sql.select" in reached(tmp_path, files, "reads orders.total")
    assert "flink.next/alerts.sql.select" not in reached(tmp_path, files, "reads orders.status")


@pytest.mark.parametrize("odd", ["SELECT id FROM o WHERE (", "INSRT INTO sink SELECT id FROM o"])
def test_a_statement_that_does_not_parse_is_unproven_and_alone(tmp_path, odd):
    found = reached(tmp_path, f"{DECLARED}{odd};\nSELECT id FROM o;", "drop orders.note")
    assert {key: str(node.verdict) for key, node in found.items()} == {"flink.job.sql.select": "unproven"}


def test_a_pattern_for_tables_is_told(tmp_path):
    text = "CREATE TABLE x (a INT) WITH ('connector'='mysql-cdc', 'table-name'='t_.*'); SELECT a FROM x;"
    assert "`x` name no one table" in scanned(tmp_path, {"job.sql": text}, "sql_files").notes[0]


def test_no_password_is_kept(tmp_path):
    from foreshock._readers.scanning import File
    from foreshock._readers.sql_files import READER

    text = """SET 'fs.azure.account.key.x' = 'hunter2';
    CREATE TABLE x (a INT) WITH ('connector' = 'jdbc', 'password' = 'it''s hunter2', 'table-name' = 't',
      'url' = 'jdbc:postgresql://me:hunter2@h/shop?pass=hunter2', -- 'old' = hunter2
      'properties.sasl.jaas.config' = 'Module required
         pw="hunter2";'); SELECT a FROM x /*+ OPTIONS('auth' = 'hunter2') */;"""
    (job,) = scanned(tmp_path, {"job.sql": text}, "sql_files").nodes
    assert job.parents == ("shop.public.t",)
    assert "hunter2" not in repr((job, READER.read(File(tmp_path / "job.sql", "job.sql"))))


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ("CREATE TABLE o", "CREAT TABLE o", 1),
        ("CREATE TABLE o", "CREATE TABLE", 1),
        ("TABLE o (", "TABLE o", 1),
        ("SECOND\n)", "SECOND\n", 1),
        ("DECIMAL(10, 2),\n", "DECIMAL(10, 2)),\n", 1),
        ("or paid'", "or paid", 1),
        ("`status`", "`status", 1),
        ("DECIMAL(10, 2),\n", "DECIMAL(10, 2)\n", 5),
        ("note STRING,", "note ARRAY<INT> more ARRAY<INT>,", 6),
        ("or paid',", "or paid'", 4),
        ("  total DECIMAL", "  'total' DECIMAL", 5),
        ("'connector' = 'jdbc'", "'connector' 'jdbc'", 1),
        ("'connector' = 'jdbc'", '"connector" = "jdbc"', 1),
        ("tax INT,", "tax INT;", 1),
    ],
)
def test_a_broken_table_is_noted(tmp_path, right, wrong, line):
    script = f"{DECLARED}INSERT INTO sink SELECT status, total FROM o"
    assert scanned(tmp_path, {"job.sql": script}, "sql_files").notes == []
    notes = scanned(tmp_path, {"job.sql": script.replace(right, wrong, 1)}, "sql_files").notes
    assert f"job.sql: its SQL from line {line} on does not parse, so readers may be missed. Mend it." in notes


def test_types_of_many_words_are_not_taken_for_damage(tmp_path):
    columns = """a DOUBLE PRECISION NOT NULL, b TIMESTAMP(3) WITH LOCAL TIME ZONE METADATA FROM 'timestamp' VIRTUAL,
        c ROW<x INT, y MAP<STRING, INT>> COMMENT 'it''s (so', d INTERVAL DAY(2) TO SECOND(3), e INT NOT NULL ARRAY,
        f ROW(x DECIMAL(9, 2), y INT), g INT CONSTRAINT k PRIMARY KEY NOT ENFORCED, h ${type}"""
    script = f"CREATE TABLE t ({columns}) COMMENT 'a' PARTITIONED BY (a) WITH ({JDBC.format('orders')});"
    assert scanned(tmp_path, {"job.sql": script}, "sql_files").notes == []
