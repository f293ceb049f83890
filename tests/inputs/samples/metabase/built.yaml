dataset_query:
  query:
    aggregation:
    - - sum
      - [expression, twice]
    breakout:
    - - field
      - [Shop, analytics, customers, région]
      - null
    expressions:
      twice:
      - '*'
      - - field
        - [Shop, analytics, orders, amount]
        - null
      - 2
    joins:
    - alias: C
      condition:
      - '='
      - - field
        - [Shop, analytics, orders, customer_id]
        - null
      - - field
        - [Shop, analytics, customers, id]
        - null
      source-table: [Shop, analytics, customers]
    source-table: [Shop, analytics, orders]
  type: query
entity_id: built
name: built
serdes/meta:
- {id: built, model: Card}
