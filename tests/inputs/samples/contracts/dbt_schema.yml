version: 2
models:
  - name: orders
    description: Par région
    config: {contract: {enforced: true}}
    columns:
      - {name: id, data_type: bigint, constraints: [{type: not_null}]}
      - name: status
        data_type: "struct<a array<string>>"
        data_tests: [not_null, {accepted_values: {values: [open, paid]}}]
    versions: [{v: 1}, {v: 2, columns: [{include: all, exclude: [status]}]}]
