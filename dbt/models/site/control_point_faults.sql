select
    key as wall_design_key,
    version,
    fault_number,
    found.fault as fault,
    found.id as id,
    found.other as other
from {{ clickhouse_udf.results(
    source('rotunda', 'wall_designs'), key='key', version='version', deleted='deleted',
    function='wall_control_point_faults', arguments=['raw_value'], binary='clickhouse-udf'
) }}
array join arrayEnumerate(result) as fault_number, result as found
