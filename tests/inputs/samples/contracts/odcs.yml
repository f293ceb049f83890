apiVersion: v3.0.2
kind: DataContract
id: orders
version: 1.0.0
schema:
  - name: orders
    description: Par région
    properties:
      - {name: id, logicalType: integer, physicalType: bigint, required: true, primaryKey: true}
      - {name: note, logicalType: string, logicalTypeOptions: {maxLength: 9}}
      - name: lines
        logicalType: array
        items: {logicalType: object, properties: [{name: price, physicalType: "decimal(9,2)"}]}
