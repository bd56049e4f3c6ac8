select
    key as wall_design_key,
    version,
    toBool(fault is null) as is_valid,
    ifNull(fault, 'the design has no segments') as error
from {{ clickhouse_udf.current_rows(
    source('rotunda', 'wall_designs'), key='key', version='version', deleted='deleted'
) }}
-- The volumes are the cheapest way to learn whether a design has segments. ARRAY JOIN keeps
-- ClickHouse from repeating the calls for each use of their results.
array join [wall_design_error(raw_value)] as fault, [empty(wall_segment_volumes(raw_value))] as has_no_summary
{{ clickhouse_udf.keep_if('has_no_summary') }}
