consumers:
  - name: contacts
    tool: census
    owner: Région
    destination: Salesforce Contact
    query: select id, lower(name) as name from analytics.customers
    mapping: {External Id: id, Name: name}
  - name: scores
    blocks: false
    reads:
      postgres://db:5432/shop.analytics.orders: [customer_id, amount]
      '"analytics"."customers"': ["*"]
    writes: {"s3://lake/scores/day=1/*.parquet": [customer_id, score], "kafka://broker/scores": [score]}
