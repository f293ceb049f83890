name: outfitter
version: 1.0.0
profile: outfitter
require-dbt-version: ">=1.10.8"

flags:
  send_anonymous_usage_stats: false

vars:
  session_gap_minutes: 30

models:
  outfitter:
    +materialized: table
    staging:
      +materialized: view
      +group: platform
    intermediate:
      +group: platform
    core:
      +group: platform
    finance:
      +group: finance
    marketing:
      +group: marketing
    operations:
      +group: operations
