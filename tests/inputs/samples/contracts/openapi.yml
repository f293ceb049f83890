openapi: 3.1.0
info: {title: Orders, version: 1.10}
paths:
  /orders:
    post:
      parameters: [{name: dry, in: query, schema: {type: boolean}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses:
        "200":
          content: {application/json: {schema: {type: array, items: {$ref: "schema.json"}}}}
components:
  schemas:
    Id: &id {type: integer, format: int64, minimum: 1}
    Order:
      required: [id]
      properties:
        id: {<<: *id, description: Par région}
        status: {type: string, enum: [open, paid], nullable: true}
        parent: {allOf: [{$ref: "#/components/schemas/Order"}]}
