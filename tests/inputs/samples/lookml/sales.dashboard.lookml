- dashboard: sales
  title: Ventes par région
  elements:
  - name: revenue
    model: shop
    explore: orders
    fields: [buyer.area, orders.revenue, twice]
    dynamic_fields: '[{"dimension": "twice", "expression": "${orders.id} * 2"}]'
