exposures:
  - name: revenue_dashboard
    label: Revenue dashboard
    type: dashboard
    owner: {name: Finance Analytics, email: finance-analytics@example.com}
    depends_on:
      - ref('daily_revenue')
      - ref('revenue_by_region')

  - name: packing_screen
    label: Packing screen
    type: application
    description: What the warehouse floor packs next.
    owner: {name: Fulfilment, email: fulfilment@example.com}
    depends_on:
      - ref('open_orders')

  - name: newsletter_audience
    label: Newsletter audience
    type: application
    owner: {name: Growth, email: growth@example.com}
    depends_on:
      - ref('crm_export')
