-- Par région
CREATE TYPE state AS ENUM ('open', 'paid');
CREATE TABLE IF NOT EXISTS public.orders (
  id serial PRIMARY KEY, "userId" int4 NOT NULL REFERENCES users (id), status state DEFAULT 'open'::state,
  amount numeric(10, 2) CHECK (amount > 0), tags text[] DEFAULT ARRAY['a'], kind varchar(9) CHECK (kind IN ('a', 'b')),
  twice int GENERATED ALWAYS AS (id * 2) STORED, CONSTRAINT one UNIQUE (id, kind)
);
ALTER TABLE ONLY orders ADD COLUMN note text, DROP COLUMN tags, ALTER amount TYPE numeric(12, 4) USING amount * 1;
ALTER TABLE orders RENAME note TO remark;
ALTER TYPE state ADD VALUE 'lost' AFTER 'open';
COMMENT ON COLUMN orders.remark IS 'Free text';
CREATE TABLE old (LIKE orders INCLUDING ALL);
DROP TABLE IF EXISTS never;
