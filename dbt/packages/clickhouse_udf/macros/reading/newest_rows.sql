{% macro newest_rows(relation, key, version, deleted=none, columns='*', where=none) -%}
    {{ clickhouse_udf._newest_rows(clickhouse_udf._source_table(relation, key, version, deleted), columns, where) }}
{%- endmacro %}


{% macro _newest_rows(table, columns, where=none) -%}
    {%- set key = clickhouse_udf._comparable_key(table) -%}
    {%- set is_in = clickhouse_udf._in(table) -%}
    {%- set is_deleted = clickhouse_udf._is_deleted(table.marker) -%}
    {#- A delete marker outranks a row of its own version. #}
    {%- set rank = 'tuple(' ~ clickhouse_udf._names(table.version) ~ ', ' ~ is_deleted ~ ')' -%}
    (
        select {{ columns }}
        from {{ table.sql }}
        where ({{ key }}, {{ rank }}) {{ is_in }} (
            select {{ key }}, max({{ rank }})
            from {{ table.sql }}
            {#- Only the page's keys, but all their versions: the newest may be on another page. #}
            {% if where %}where ({{ key }}) {{ is_in }} (select {{ key }} from {{ table.sql }} where {{ where }}){% endif %}
            group by {{ clickhouse_udf._names(table.key) }}
        )
        {% if where %}and ({{ where }}){% endif %}
        and not {{ is_deleted }}
        limit 1 by {{ clickhouse_udf._names(table.key) }}
    )
{%- endmacro %}
