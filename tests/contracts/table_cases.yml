# `changes` lists "field kind" for `old` against `new`; `error` is the line and part of the message for `old`.
- name: synonyms and letter case
  file: s.sql
  old: create table Orders (ID integer not null, n decimal(9), s varchar(5) default 'x', at timestamptz, f float8)
  new: |
    CREATE TABLE public.orders (f double precision, id int4 NOT NULL, n numeric(9, 0),
      s character varying(5) DEFAULT 'x'::character varying, at timestamp(6) with time zone);
  changes: []
- name: types
  file: s.sql
  old: create table t (a int, b varchar(9), c numeric(9,2), d timestamp, e text, f int[], g char(2), h text, i int)
  new: create table t (a bigint, b varchar(8), c numeric(9,4), d timestamptz, e jsonb, f bigint[], g text, h ltree, i int not null)
  changes: [t.a type_widened, t.b type_narrowed, t.c type_narrowed, t.d meaning_changed, t.e type_changed,
    t.f type_widened, t.g type_widened, t.h meaning_changed, t.i required_changed]
- name: renames
  file: s.sql
  old: create table t (a int, b int);
  new: create table t (a int, b int); alter table t rename a to x; alter table t rename x to y; alter table t rename to u
  changes: [t renamed, t.a renamed]
- name: mysql and its dump
  file: s.sql
  old: |
    # by hand
    create table users (id int unsigned auto_increment, userName varchar(20), age tinyint default 0, k enum('a'),
      seen datetime, old int, primary key (id), key date (seen), fulltext key (userName)) engine=InnoDB;
    alter table users modify age smallint not null default 0 after id, change column old young bigint comment 'it\'s',
      add index (age), drop key date, add (x int, y int), modify id int unsigned, algorithm=inplace;
  new: |
    /*!40101 SET NAMES utf8 */;
    DROP TABLE IF EXISTS `users`;
    CREATE TABLE `users` (`id` int(10) unsigned NOT NULL AUTO_INCREMENT,
      `userName` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL, `age` smallint NOT NULL DEFAULT '0',
      `k` enum('a','b') DEFAULT NULL, `seen` datetime(3) DEFAULT NULL ON UPDATE CURRENT_TIMESTAMP(3),
      `young` bigint COMMENT 'it''s', `x` int, `y` int, PRIMARY KEY (`id`), KEY `age` (`age`) USING BTREE
    ) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4;
    LOCK TABLES `users` WRITE;
    INSERT INTO `users` VALUES (1,'O\'Neil;');
    DELIMITER ;;
    CREATE PROCEDURE p() BEGIN SELECT 1; DROP TABLE users; END ;;
    DELIMITER ;
  changes: [users.k enum_value_added, users.seen type_widened]
- name: bigquery structs
  file: s.sql
  old: create table `p.d.t` (a struct<b int64, c array<struct<d string, e numeric>>> options(description="x"), m map<string, int>)
  new: create table `p.d.t` (a struct<b int64, c array<struct<d string>>> options(description="y"), m map<string, bigint>)
  changes: [t.a description_changed, t.a.c.e removed, t.m type_widened]
- name: sizes within a struct
  file: s.sql
  old: "create table t (a struct<x: float64, y: varchar(3) comment 'a, b', z: int>, m map(decimal(9, 2), text))"
  new: create table t (a struct(x double, y varchar(2), z int not null), m map<numeric(9,2), string>)
  changes: [t.a.y type_narrowed, t.a.z required_changed]
- name: sql server
  file: s.sql
  old: |
    CREATE TABLE [dbo].[T] ([Id] [int] IDENTITY(1,1) NOT NULL, [A] [nvarchar](max) NULL, B datetime2,
      CONSTRAINT [PK] PRIMARY KEY CLUSTERED ([Id] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]) ON [PRIMARY]
    GO
  new: |
    create table t (id int primary key, a nvarchar(max), b datetime2)
    alter table t alter column a nvarchar(9) null
    GO
    EXEC sp_rename 'dbo.t.b', 'c', 'COLUMN';
  changes: [t.a type_narrowed, t.b renamed]
- name: snowflake
  file: s.sql
  old: create or replace transient table d.s.t ("A" number(38,0) autoincrement start 1 increment 1, b timestamp_ntz, c int, e int)
  new: |
    create table d.s.t (a number(38, 0), b timestamp_ntz, c int, e int) cluster by (a);
    alter table d.s.t drop column c, e; alter table d.s.t modify column b set not null;
  changes: [t.b required_changed, t.c removed, t.e removed]
- {name: cut short, file: s.sql, old: "create table a (x int);\ncreate table b (\n x int,", error: [2, never closed]}
- {name: cut in a word, file: s.sql, old: "create table a (x int);\ncreate tab", error: [2, expected TABLE]}
- {name: no comma, file: s.sql, old: "create table a (\n x int not null\n y int)", error: [3, comma]}
- {name: no comma after a type, file: s.sql, old: "create table a (\n x int\n y int)", error: [2, comma]}
- {name: no comma after a default, file: s.sql, old: "create table a (\n x int default 0\n y int)", error: [2, comma]}
- {name: no semicolon, file: s.sql, old: "create table a (x int)\ncreate table b (x int)", error: [2, semicolon]}
- {name: misspelt verb, file: s.sql, old: "create table a (x int);\ncreat table b (x int)", error: [2, CREATE]}
- {name: misspelt action, file: s.sql, old: "create table a (x int);\nalter table a dorp x", error: [2, dorp]}
- {name: unknown table, file: s.sql, old: "create table a (x int);\nalter table b add y int", error: [2, "table `b`"]}
- {name: unknown column, file: s.sql, old: "create table a (x int);\nalter table a drop y", error: [2, "column `y`"]}
- {name: a column twice, file: s.sql, old: "create table a (x int,\n X text)", error: [2, already]}
- {name: misspelt SQL type, file: s.sql, old: "create table a (x int,\n y varchr(2))", error: [2, "`varchar`"]}
- {name: only a view, file: s.sql, old: create view v as select 1, error: [1, no CREATE TABLE]}
- {name: no table, file: s.sql, old: select 1, error: [1, no CREATE TABLE]}

- name: fields as a list or a mapping
  file: data_contract.yml
  old: "fields:\n- {name: a, type: integer, required: true, pii: no}\n- {name: b, type: array, items: string}"
  new: "fields:\n  b: array<text>\n  a: {type: int, nullable: false}"
  changes: []
- name: a simple contract changes
  file: data_contract.yml
  old: |
    version: 1.9
    fields:
      a: {type: int, unit: cents}
      b: {fields: {c: {enum: [x, no]}}}
      d: {type: date, removed_in: 1.10}
  new: |
    version: 1.10
    fields:
      a: {type: int, unit: euros}
      b: {fields: {c: {enum: [x]}}}
      d: {type: date, removed_in: 1.10}
  changes: [a meaning_changed, b.c enum_value_removed, d removed]
- {name: misspelt key, file: c.yml, old: "fields:\n- name: a\n  type: int\n  requierd: true", error: [4, "`required`"]}
- {name: misspelt type, file: c.yml, old: "fields:\n- name: a\n  type: strng", error: [3, "`string`"]}
- {name: no fields, file: data_contract.yml, old: "version: 1\nfields:", error: [2, needs `fields`]}
- {name: a field twice, file: c.yml, old: "fields:\n- {name: a, type: int}\n- {name: a, type: int}", error: [3, twice]}
- {name: no such day, file: c.yml, old: "fields:\n  a: {type: int, deprecated_on: 01/02/2030}", error: [2, a date]}

- name: dbt columns
  file: schema.yml
  old: |
    models:
    - name: m
      columns:
      - {name: ID, data_type: int, tests: [not_null]}
      - {name: s, tests: [{accepted_values: {values: [a]}}, {not_null: {config: {where: x}}}]}
      - {name: items, data_type: array}
      - {name: items.sku, data_type: string}
      - {name: later}
      - {name: id, data_type: int4}
    sources: [{name: raw, tables: [{name: t, columns: [{name: a}, {name: b}]}]}]
  new: |
    models:
    - name: m
      constraints: [{type: primary_key, columns: [id]}]
      columns:
      - {name: id, data_type: integer}
      - {name: s, data_tests: [{accepted_values: {arguments: {values: [a, b]}}}]}
      - {name: items, data_type: array}
      - {name: items.sku, data_type: int64}
      - {name: later, data_type: date}
    sources: [{name: raw, tables: [{name: t, columns: [{name: a, config: {meta: {deprecated: true}}}]}]}]
  changes: [m.items.sku type_changed, m.later description_changed, m.s enum_value_added, raw.t.a stability_changed,
    raw.t.b removed]
- name: dbt versions
  file: schema.yml
  old: "models: [{name: m, columns: [{name: a}, {name: b}], versions: [{v: 9}]}]"
  new: "models: [{name: m, columns: [{name: a}, {name: b}], versions: [{v: 9}, {v: 10, columns: [{include: all, exclude: [b]}]}]}]"
  changes: [m.b removed, m_v10 added]
- {name: columns as a mapping, file: schema.yml, old: "models:\n- name: m\n  columns: {a: int}", error: [3, a list]}
- {name: misspelt columns, file: schema.yml, old: "models:\n- name: m\n  colums: []", error: [3, "`columns`"]}

- name: odcs
  file: c.yaml
  old: |
    {apiVersion: v3.0.2, kind: DataContract, schema: [{name: t, properties: [
      {name: a, logicalType: integer, physicalType: int, logicalTypeOptions: {maximum: 9, exclusiveMaximum: true}},
      {name: b, logicalType: integer, logicalTypeOptions: {format: i64}},
      {name: c, logicalType: string, physicalType: varchar(9)},
      {name: d, logicalType: array, items: {logicalType: object, properties: [{name: e, logicalType: string}]}},
      {name: f, logicalType: date, physicalType: timestamp, physicalName: f_at},
      {name: g, logicalType: string, quality: [{rule: validValues, validValues: [x, y]}]}]}]}
  new: |
    {apiVersion: v3.1.0, kind: DataContract, schema: [{name: t, properties: [
      {name: a, logicalType: integer, physicalType: int4, logicalTypeOptions: {exclusiveMaximum: 9}},
      {name: b, logicalType: integer, logicalTypeOptions: {format: i32}},
      {name: c, logicalType: date, physicalType: varchar(9)},
      {name: d, logicalType: array, items: {properties: [{name: e, logicalType: string, required: true}]}},
      {name: f, logicalType: timestamp, physicalType: timestamp, physicalName: f_ts},
      {name: g, logicalType: string, quality: [{metric: invalidValues, arguments: {validValues: [x]}}]}]}]}
  changes: [t.b type_narrowed, t.c meaning_changed, t.d.e required_changed, t.f renamed, t.g enum_value_removed]
- {name: odcs 2, file: c.yaml, old: "kind: DataContract\napiVersion: v2.2.2", error: [2, Only v3]}
- name: unknown logical type
  file: c.yaml
  old: "kind: DataContract\napiVersion: v3.1.0\nschema:\n- name: t\n  properties:\n  - {name: a, logicalType: strng}"
  error: [6, "`string`"]
- {name: cut after columns, file: s.yml, old: "models:\n- name: t\n  columns:\n", error: [3, nothing under it]}
- name: cut after properties
  file: c.yaml
  old: "kind: DataContract\napiVersion: v3.1.0\nschema:\n- name: t\n  properties:\n"
  error: [5, nothing under it]
- {name: cut after fields, file: c.yml, old: "fields:\n- name: a\n  type: object\n  fields:\n", error: [4, nothing under it]}
- {name: two commas, file: s.sql, old: "create table a (x int,\n, y int)", error: [2, nothing before this comma]}
