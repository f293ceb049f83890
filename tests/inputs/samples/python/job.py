import pandas as pd
from pyspark.sql import functions as F
from sqlalchemy import Column, Integer

SCHEMA = "analytics"  # Of every région.


class Order(Base):
    __tablename__ = "orders"
    __table_args__ = {"schema": SCHEMA}
    id = Column("id", Integer, primary_key=True)


def load(table, *names):
    return pd.read_sql(f"select {', '.join(names)} from {SCHEMA}.{table} where id > %s", engine)


orders = load("orders", "id", "amount", "status", "customer_id").rename(columns={"amount": "paid"})
buyers = pd.read_sql_table("customers", engine, schema=SCHEMA)
both = orders[orders.status == "paid"].merge(buyers, left_on="customer_id", right_on="id", how="left")
for name in ["paid"]:
    both[name + "_twice"] = both.apply(lambda row: row[name] * 2, axis=1)
both.query("paid > 1").groupby("région").agg(total=("paid", "sum")).to_sql("totals", engine, schema="marts")
notes = spark.table("analytics.orders").withColumn("short", F.substring(F.col("note"), 1, 3)).drop("tax")
notes.join(spark.sql("select id from analytics.customers"), "id").select("short").write.saveAsTable("marts.notes")
