{% macro final(relation, columns='*') -%}
    {%- if is_incremental() or not clickhouse_udf._is_named_table(relation) -%}
        (select {{ columns }} from {{ relation }})
    {%- else -%}
        {{ clickhouse_udf._final_on_one_thread(relation, columns) }}
    {%- endif -%}
{%- endmacro %}


{# Each thread of a FINAL holds a block of every part, so memory grows with threads. #}
{% macro _final_on_one_thread(relation, columns, where=none) -%}
    (
        select {{ columns }} from {{ relation }} final {{ 'where ' ~ where if where }}
        settings max_threads = 1, max_final_threads = 1
    )
{%- endmacro %}


{# Unit tests, --empty and --sample put a subquery in a table's place, and that takes no FINAL. #}
{% macro _is_named_table(relation) %}
    {{ return(not relation.is_cte and relation | string == relation.render()) }}
{% endmacro %}
