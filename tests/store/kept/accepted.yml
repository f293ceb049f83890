# Deliberate breaks, written by `foreshock accept`. Each covers one change and the consumers that it names,
# up to and including the day `until` (UTC). `foreshock status` shows who still has to migrate.

- table: model.shop.orders
  column: status
  change: rename
  to: state
  reason: 'Finance''s report: moves in Q1'
  until: 2030-01-31
  consumers:
  - {id: airflow.finance.export, verdict: unproven, owner: Finance}
  - {id: model.shop.paid, verdict: breaks}
  waives:
  - {rule: removed-too-early, id: model.shop.orders}

- table: model.shop.legacy
  change: drop
  reason: Unused
  until: 2030-01-31
  consumers:
  - {id: exposure.shop.board, verdict: breaks}
