{{ config(materialized='udf_periodic', refreshable={'interval': 'EVERY 1 HOUR'}) }}
{{ wall_summary_query() }}
