models:
  - name: ledger
    description: Every payment and refund. The accounts are closed from it, so its columns change only on purpose.
    columns:
      - name: movement_id
        data_tests: [unique]

  - name: daily_revenue
    description: Money taken and given back, by day and payment method.
