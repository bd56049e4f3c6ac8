{{ config(materialized='udf_cached') }}
{{ wall_summary_query() }}
