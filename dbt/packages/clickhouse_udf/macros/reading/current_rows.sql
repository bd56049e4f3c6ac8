{% macro current_rows(relation, key, version, deleted=none, columns='*') -%}
    {%- set table = clickhouse_udf._versioned_table(relation, key, version, deleted) -%}
    {{ clickhouse_udf._current_rows(table, columns) }}
{%- endmacro %}


{% macro _current_rows(table, columns, is_full_load=false) -%}
    {%- set is_live = 'not ' ~ clickhouse_udf._is_deleted(table.deleted) if table.deleted -%}
    {%- if not table.takes_final -%}
        {{ clickhouse_udf.newest_rows(table.sql, table.key, table.version, table.deleted, columns) }}
    {%- elif is_full_load -%}
        {{ clickhouse_udf._final_on_one_thread(table.sql, columns, is_live) }}
    {%- else -%}
        (select {{ columns }} from {{ table.sql }} final {{ 'where ' ~ is_live if is_live }})
    {%- endif -%}
{%- endmacro %}


{# 0 or 1, also for a marker that is NULL or absent. #}
{% macro _is_deleted(deleted) -%}
    if({{ deleted or 0 }}, 1, 0)
{%- endmacro %}


{# Describes a table in plain values, and asks the server whether FINAL picks its newest rows. #}
{% macro _versioned_table(relation, key, version, deleted) %}
    {% set table = {
        'sql': relation | string,
        'schema': relation.schema,
        'identifier': relation.identifier,
        'key': clickhouse_udf._as_list(key),
        'version': clickhouse_udf._as_list(version),
        'deleted': deleted,
        'engine': none,
        'takes_final': false,
    } %}
    {% if not execute or not clickhouse_udf._is_named_table(relation) %}
        {{ return(table) }}
    {% endif %}

    {% set query %}
        select engine, engine_full, sorting_key
        from system.tables
        where database = {{ clickhouse_udf._literal(relation.schema) }}
            and name = {{ clickhouse_udf._literal(relation.identifier) }}
    {% endset %}
    {% for engine, definition, sorting_key in run_query(query).rows %}
        {% do table.update(engine=engine) %}
        {% if engine.endswith('ReplacingMergeTree') %}
            {% set engine_columns = clickhouse_udf._engine_columns(definition) %}
            {% if engine_columns | length == 2 and not deleted %}
                {% do exceptions.raise_compiler_error(
                    relation ~ " marks deleted rows in a column: pass deleted='" ~ engine_columns[1] ~ "'"
                ) %}
            {% endif %}
            {% set is_sorted_by_key = clickhouse_udf._unquoted(sorting_key) | sort == table.key | sort %}
            {% do table.update(takes_final=is_sorted_by_key and engine_columns[:1] == table.version) %}
        {% endif %}
    {% endfor %}
    {{ return(table) }}
{% endmacro %}


{# `ReplicatedReplacingMergeTree('/path', 'replica', a, b) ORDER BY ...` gives [a, b]. #}
{% macro _engine_columns(definition) %}
    {% set without_strings = modules.re.sub("'(?:[^'\\\\]|\\\\.)*'(, )?", '', definition) %}
    {% set found = modules.re.match('\\w+\\(([^)]+)\\)', without_strings) %}
    {{ return(clickhouse_udf._unquoted(found.group(1)) if found else []) }}
{% endmacro %}


{% macro _unquoted(names) %}
    {{ return(names.replace('`', '').split(', ')) }}
{% endmacro %}
