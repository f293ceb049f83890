models:
  - name: stg_orders
    description: One row per order.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('stg_customers'), field: customer_id}
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [placed, shipped, delivered, returned, cancelled]

  - name: stg_customers
    description: One row per customer account.
    columns:
      - name: customer_id
        data_tests: [unique]

  - name: stg_payments
    description: One row per attempt to charge a customer.
    columns:
      - name: amount
        data_tests: [not_negative]
