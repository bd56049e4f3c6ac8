{# The query of all four summary models. Only their materialization differs. #}
{% macro wall_summary_query() %}
select
    key as wall_design_key,
    result.id as segment_ids,
    result.name as segment_names,
    result.bond as segment_bonds,
    result.courses as segment_courses,
    result.bricks as segment_bricks,
    result.brick_defs as segment_brick_defs,
    result.faces as segment_faces,
    result.parents as segment_parents
from {{ clickhouse_udf.results(
    source('rotunda', 'wall_designs'), key='key', version='version', deleted='deleted',
    function='wall_summary', arguments=['raw_value'], binary='clickhouse-udf', where='notEmpty(result.id)'
) }}
{% endmacro %}
