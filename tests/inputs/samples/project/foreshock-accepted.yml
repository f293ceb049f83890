- table: model.shop.orders
  column: status
  change: rename
  to: state
  reason: Par région
  until: 2030-01-31
  consumers:
  - {id: airflow.finance.export, verdict: breaks, owner: finance}
