name: rotunda
profile: rotunda
config-version: 2
require-dbt-version: ">=1.10.0"

flags:
  send_anonymous_usage_stats: false

models:
  rotunda:
    staging:
      +schema: staging
      +materialized: view
