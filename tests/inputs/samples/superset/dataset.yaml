table_name: orders
main_dttm_col: ordered_at
schema: analytics
sql: ''
uuid: orders
metrics:
- {metric_name: count, expression: COUNT(*)}
- metric_name: revenue
  expression: SUM(amount)
- {metric_name: taxes, expression: SUM(tax)}
columns:
- {column_name: is_paid, expression: status = 'paid'}
- {column_name: status, expression: null}
- {column_name: region}
- {column_name: ordered_at}
- {column_name: note}
- {column_name: lat}
- {column_name: lon}
- {column_name: amount}
database_uuid: db
