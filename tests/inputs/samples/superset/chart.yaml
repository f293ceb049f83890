slice_name: Revenu par région
viz_type: table
params:
  groupby: [is_paid]
  metrics: [revenue, {expressionType: SQL, sqlExpression: MAX(tax), label: most}]
  adhoc_filters:
  - {expressionType: SIMPLE, clause: WHERE, subject: note, operator: ==, comparator: x}
  order_by_cols: ['["status", false]']
uuid: c
dataset_uuid: orders
