select
    key as wall_design_key,
    version,
    toBool(checked.1 is null) as is_valid,
    ifNull(checked.1, 'the design has no segments') as error
from {{ clickhouse_udf.current_rows(
    source('rotunda', 'wall_designs'), key='key', version='version', deleted='deleted'
) }}
-- The volumes are the cheapest way to learn whether a design has segments. On older servers, a WHERE
-- in place of this ARRAY JOIN would keep a reader's filter on the key from the functions.
array join arrayFilter(
    design -> design.2,
    [(wall_design_error(raw_value), empty(wall_segment_volumes(raw_value)))]
) as checked
