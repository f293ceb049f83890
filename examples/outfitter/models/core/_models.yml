models:
  - name: dim_customers
    description: One row per customer. Version 2 leaves out contact details and adds the region.
    latest_version: 2
    config:
      access: public
      contract: {enforced: true}
    columns:
      - name: customer_id
        data_type: bigint
        constraints: [{type: not_null}]
      - {name: email, data_type: text}
      - {name: country_code, data_type: text}
      - {name: signed_up_at, data_type: timestamp}
      - {name: first_ordered_at, data_type: timestamp}
      - {name: order_count, data_type: bigint}
      - {name: lifetime_value, data_type: "numeric(12, 2)"}
    versions:
      - v: 1
      - v: 2
        columns:
          - {include: all, exclude: [email]}
          - {name: region, data_type: text}

  - name: fct_orders
    description: One row per order, with what was bought, paid and refunded.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: net_amount
        description: Paid less refunded.
        data_tests: [not_negative]

  - name: fct_order_lines
    description: One row per product in an order that was not cancelled.
    columns:
      - name: order_line_id
        data_tests: [unique]
