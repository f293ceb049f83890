CREATE TABLE o (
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
) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://db:5432/shop', 'table-name' = 'analytics.orders');
CREATE TABLE c (id INT PRIMARY KEY NOT ENFORCED, name STRING, status STRING, note STRING)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://db:5432/shop', 'table-name' = 'analytics.customers');
CREATE TABLE sink (a STRING, b DECIMAL(10, 2)) WITH ('connector' = 'kafka', 'topic' = 'totals', 'format' = 'json');
INSERT INTO sink SELECT CAST(window_end AS STRING), SUM(total) FROM TABLE(HOP(TABLE o, DESCRIPTOR(placed_at), INTERVAL '1' MINUTE, INTERVAL '1' DAY(3))) GROUP BY window_start, window_end;
CREATE TEMPORARY VIEW paid AS SELECT o.id, c.name, o.total FROM o JOIN c FOR SYSTEM_TIME AS OF o.seen ON o.customer_id = c.id;
CREATE TABLE twin WITH ('topic' = 'twin') LIKE sink (EXCLUDING ALL INCLUDING OPTIONS);
EXECUTE STATEMENT SET BEGIN
INSERT INTO twin SELECT /*+ OPTIONS('a' = 'b') */ name, total FROM paid;
INSERT INTO sink SELECT n, t FROM o MATCH_RECOGNIZE (PARTITION BY id ORDER BY placed_at MEASURES A.note AS n, B.total AS t PATTERN (A B+) DEFINE B AS B.total > A.total);
END;
