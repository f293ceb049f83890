sources:
  - name: shop
    description: The shop's own database, copied nightly.
    schema: raw
    tables:
      - name: customers
      - name: products
      - name: orders
      - name: order_lines
      - name: shipments

  - name: billing
    description: The payment provider's export.
    schema: raw
    tables:
      - name: payments
      - name: refunds

  - name: web
    description: Events from the storefront.
    schema: raw
    tables:
      - name: page_views
