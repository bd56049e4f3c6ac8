{% macro sizes_query() %}
select *
from {{ clickhouse_udf.results(
    source('app', 'notes'), key=['author', 'id'], version='edited_at', deleted='removed',
    function='note_size', arguments=['body', var('separator', 'separator')], binary='notes'
) }}
{% endmacro %}


{% macro titles_query(table='drafts', version='revision', binary='notes') %}
select `draft id` as id, result as title
from {{ clickhouse_udf.results(
    source('app', table), key='draft id', version=version, deleted="state = 'discarded'",
    function='note_title', arguments=['body'], binary=binary
) }}
{% endmacro %}
