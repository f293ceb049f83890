models:
  - name: open_orders
    description: Orders that have not reached the customer yet.

  - name: carrier_performance
    description: How often each carrier keeps its promise.
    columns:
      - name: carrier
        data_tests: [unique]

unit_tests:
  - name: parcels_on_their_way_are_not_counted
    model: carrier_performance
    given:
      - input: ref('stg_shipments')
        rows:
          - {carrier: post, promised_at: "2025-03-04", delivered_at: "2025-03-03"}
          - {carrier: post, promised_at: "2025-03-04", delivered_at: "2025-03-06"}
          - {carrier: post, promised_at: "2025-03-04", delivered_at: null}
    expect:
      rows:
        - {carrier: post, parcel_count: 2, late_count: 1}
