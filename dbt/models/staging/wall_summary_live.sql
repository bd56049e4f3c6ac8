{{ config(materialized='udf_live') }}
{{ wall_summary_query() }}
