{% macro newest_rows(relation, key, version, deleted=none, columns='*', where=none) -%}
    {%- set key = clickhouse_udf._names(key) -%}
    {%- set is_deleted = clickhouse_udf._is_deleted(deleted) -%}
    {#- A delete marker outranks a row of its own version. #}
    {%- set rank = 'tuple(' ~ clickhouse_udf._names(version) ~ ', ' ~ is_deleted ~ ')' -%}
    (
        select {{ columns }}
        from {{ relation }}
        where ({{ key }}, {{ rank }}) in (
            select {{ key }}, max({{ rank }})
            from {{ relation }}
            {#- Only the page's keys, but all their versions: the newest may be on another page. #}
            {% if where %}where ({{ key }}) in (select {{ key }} from {{ relation }} where {{ where }}){% endif %}
            group by {{ key }}
        )
        {% if where %}and ({{ where }}){% endif %}
        and not {{ is_deleted }}
        limit 1 by {{ key }}
    )
{%- endmacro %}
