dataset_query:
  native:
    query: select id from analytics.orders where {{s}} [[and amount > {{least}}]]
    template-tags:
      s:
        dimension:
        - field
        - [Shop, analytics, orders, note]
        - null
        type: dimension
  type: native
entity_id: native
name: native
serdes/meta:
- {id: native, model: Card}
