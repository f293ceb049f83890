"""The plans that real Spark writes, so that the logs of our own writing stay true to it."""

import pytest

from foreshock._readers.scanning.files import File
from foreshock._readers.spark import READER
from foreshock._readers.spark.compression import text_of
from support.spark_jobs import run_spark_job

pytestmark = [pytest.mark.slow, pytest.mark.spark]

CODECS = ("zstd", "lz4", "lzf", "snappy")
SAMPLE = "".join(f"line {number}\n" for number in range(20_000))
JOB = f"""
columns = "id int, buyer int, amount int, tags array<string>, day int"
spark.sql(f"create table o ({{columns}}) using parquet partitioned by (day)")
spark.sql("create table c (id int, name string, tier string) using parquet")
spark.sql("create table w (" + ", ".join(f"c{{n}} int" for n in range(40)) + ") using parquet")
spark.sql("create table stacked (a int) using parquet")
o, c, url = spark.table("o"), spark.table("c"), "jdbc:derby:memory:db;create=true"

o.join(c, o.buyer == c.id).groupBy("tier").agg(F.countDistinct("amount").alias("n")).write.saveAsTable("joined")
rank = F.rank().over(Window.partitionBy("buyer").orderBy("amount"))
o.select(rank.alias("place"), F.explode("tags").alias("tag")).write.saveAsTable("ranked")
o.where("day = 1").select("buyer").union(c.select("id")).write.insertInto("stacked")
spark.sql("select (select max(tier) from c) top from o where id in (select c1 from w)").write.saveAsTable("nested")
o.where("amount > 1").cache().select("buyer").write.saveAsTable("cached")
spark.table("w").withColumn("z", F.col("c38") + 1).write.saveAsTable("wide")
c.select("id", F.length("name").alias("size")).write.jdbc(url, "app.sizes")
spark.read.jdbc(url, "app.sizes").where("size > 1").select("id").write.saveAsTable("fetched")

for name in {CODECS}:
    codec = spark._jvm.org.apache.spark.io.CompressionCodec.createCodec(spark._jsc.sc().conf(), name)
    stream = codec.compressedContinuousOutputStream(spark._jvm.java.io.FileOutputStream(name))
    stream.write(bytearray("".join(f"line {{number}}\\n" for number in range(20_000)).encode()))
    stream.close()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    run_spark_job("kinds", JOB, folder=folder, logs=folder / "logs")
    return folder


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("joined", {"tier": "c.tier", "n": "o.amount", "rows": "c.id c.tier o.buyer"}),
        ("ranked", {"place": "o.amount o.buyer", "tag": "o.tags", "rows": "o.tags"}),
        ("stacked", {"a": "c.id o.buyer", "rows": "o.day"}),
        ("nested", {"top": "c.tier", "rows": "o.id w.c1"}),
        ("cached", {"buyer": "o.buyer", "rows": "o.amount"}),
        ("wide", {**{f"c{n}": f"w.c{n}" for n in range(40)}, "z": "w.c38", "rows": ""}),
        ("sizes", {"id": "c.id", "size": "c.name", "rows": ""}),
        ("fetched", {"id": "sizes.id", "rows": "sizes.size"}),
    ],
)
def test_each_written_column_has_what_feeds_it(folder, target, expected):
    (path,) = (folder / "logs").rglob("events_*")
    statements = [each.statement for each in READER.read(File(path, path.name)).statements]
    (statement,) = (each for each in statements if each.target[-1:] == (target,))
    found = {
        name: " ".join(f"{each.table[-1]}.{each.column[0]}" for each in reads if each.column)
        for name, reads in (*statement.columns, ("rows", statement.rows))
    }
    assert (found, statement.gaps) == (expected, ())


@pytest.mark.parametrize("codec", CODECS)
def test_sparks_own_codecs_are_read(folder, codec):
    with text_of(File(folder / codec, codec)) as text:
        assert text.read() == SAMPLE
