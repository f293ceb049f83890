openapi: 3.1.0
info:
  title: Orders API
  version: 1.4.0
  description: The checkout service's orders. A loader copies them to raw.orders every night.
paths:
  /orders:
    get:
      responses:
        "200":
          description: The orders that changed most recently.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: "#/components/schemas/Order"}
components:
  schemas:
    Order:
      type: object
      required: [id, customerId, status, channel]
      properties:
        id: {type: integer, format: int64}
        customerId: {type: integer, format: int64}
        status:
          type: string
          enum: [PLACED, SHIPPED, DELIVERED, RETURNED, CANCELLED]
        channel:
          type: string
          enum: [web, app, phone]
        coupon: {type: [string, "null"]}
        shippingCents:
          type: integer
          format: int64
          description: What the customer paid for shipping.
        isGift: {type: boolean}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
        trackingUrl: {type: string, format: uri, description: The loader leaves this out.}
