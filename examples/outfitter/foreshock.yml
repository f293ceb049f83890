contracts:
  - file: contracts/orders_api.yml
    record: Order
    source: shop.orders
    owner: Checkout
