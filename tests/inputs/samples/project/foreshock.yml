policy:
  fail_on: drifts
  review_above: 10
  rules:
    - {tag: [finance, pii], fail_on: unproven}
owners:
  Région: {reviewers: ["@shop/finance"]}
scan:
  - looker
  - {path: "logs/**/*.csv", expire_days: 90, blocks: true, exclude: [old]}
