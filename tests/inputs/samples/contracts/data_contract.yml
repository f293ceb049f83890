version: 1.10
deprecation_policy:
  removal_notice_minimum_days: 30
fields:
- name: id
  type: integer
  required: true
  added_in: 1.0
- {name: amount, type: "decimal(10, 2)", unit: cents, minimum: 0, renamed_from: total}
- name: note
  type: string
  description: What the café wrote
  max_length: 200
  deprecated_in: 1.9
  deprecated_on: 2025-03-01
  removal_target: 2.0
  replacement: status
- {name: status, type: string, enum: [open, paid], default: open, stability: stable}
- {name: tags, type: array, items: string}
- name: buyer
  fields:
    name: text
    seen_at: {type: timestamp, timezone: UTC, nullable: true}
