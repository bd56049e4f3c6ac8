{{ config(materialized='ephemeral') }}

select key as wall_design_key
from {{ clickhouse_udf.current_rows(
    source('rotunda', 'wall_designs'), key='key', version='version', deleted='deleted', columns='key'
) }}
