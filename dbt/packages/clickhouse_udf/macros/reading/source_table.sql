{# Describes a table in plain values. Where the server can't be asked, they are those that suit any table. #}
{% macro _source_table(relation, key, version, deleted) %}
    {% set table = {
        'sql': relation | string,
        'schema': relation.schema or none,
        'identifier': relation.identifier or none,
        'key': clickhouse_udf._as_list(key),
        'version': clickhouse_udf._as_list(version),
        'deleted': deleted,
        'marker': deleted,
        'engine': none,
        'engine_columns': [],
        'sorting_key': [],
        'has_nullable_key': true,
        'takes_final': false,
    } %}
    {% if not execute or relation is string or not clickhouse_udf._is_named_table(relation) %}
        {{ return(table) }}
    {% endif %}

    {% set query %}
        select
            engine,
            engine_full,
            sorting_key,
            partition_key != '' and getSetting('do_not_merge_across_partitions_select_final'),
            (
                select toJSONString(groupArray(name)) from system.columns
                where database = {{ clickhouse_udf._literal(relation.schema) }}
                    and table = {{ clickhouse_udf._literal(relation.identifier) }}
                    and type like '%Nullable%'
            )
        from system.tables
        where {{ clickhouse_udf._is_table(relation.schema, relation.identifier) }}
    {% endset %}
    {% for engine, definition, sorting_key, final_stays_in_partitions, nullable in clickhouse_udf._rows(query) %}
        {% do table.update(
            engine=engine,
            engine_columns=clickhouse_udf._engine_columns(definition) if engine.endswith('MergeTree') else [],
            sorting_key=clickhouse_udf._column_list(sorting_key),
            has_nullable_key=fromjson(nullable or '[]') | select('in', table.key) | list != [],
        ) %}
        {% do table.update(takes_final=(
            engine.endswith('ReplacingMergeTree')
            and table.sorting_key | sort == table.key | sort
            and table.engine_columns[:1] == table.version
            and not final_stays_in_partitions
        )) %}
    {% endfor %}
    {{ return(table) }}
{% endmacro %}


{# The same, for a reader that must agree with FINAL: a row that the engine takes as deleted is deleted. #}
{% macro _versioned_table(relation, key, version, deleted) %}
    {% set table = clickhouse_udf._source_table(relation, key, version, deleted) %}
    {% if table.engine_columns | length == 2 and table.engine.endswith('ReplacingMergeTree') %}
        {% set column = table.engine_columns[1] %}
        {% if not deleted %}
            {% do exceptions.raise_compiler_error(relation ~ " marks deleted rows in a column: pass deleted='" ~ column ~ "'") %}
        {% elif deleted != column %}
            {% do table.update(marker=clickhouse_udf._is_deleted(deleted) ~ ' or ' ~ clickhouse_udf._names(column)) %}
        {% endif %}
    {% endif %}
    {{ return(table) }}
{% endmacro %}


{# 0 or 1, also for a marker that is NULL or absent. #}
{% macro _is_deleted(marker) -%}
    if({{ marker or 0 }}, 1, 0)
{%- endmacro %}


{# The key, for both sides of IN. IN matches no NULL, unless that is inside a tuple of its own. #}
{% macro _comparable_key(table) -%}
    {%- set key = clickhouse_udf._names(table.key) -%}
    {{ 'tuple(' ~ key ~ '), 0' if table.has_nullable_key else key }}
{%- endmacro %}


{# A table that spans servers, such as a Distributed one, must be sent the subquery's rows. #}
{% macro _in(table) -%}
    {{ 'in' if not table.engine or table.engine.endswith('MergeTree') else 'global in' }}
{%- endmacro %}


{# `ReplicatedReplacingMergeTree('/path', 'replica', a, b) ORDER BY ...` gives [a, b]. #}
{% macro _engine_columns(definition) %}
    {% set without_strings = modules.re.sub("'(?:[^'\\\\]|\\\\.)*'(, )?", '', definition) %}
    {% set found = modules.re.match('\\w+\\(([^)]+)\\)', without_strings) %}
    {{ return(clickhouse_udf._column_list(found.group(1)) if found else []) }}
{% endmacro %}


{% macro _column_list(names) %}
    {{ return(names.replace('`', '').split(', ')) }}
{% endmacro %}
