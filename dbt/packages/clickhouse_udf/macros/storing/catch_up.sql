{#
    Makes storage agree with the source as of now. Rows that the feed writes meanwhile are from a
    later moment, so they are never deleted here and win over what is written here.
#}
{% macro _catch_up(storage, job, is_full_load) %}
    {#- Text, since dbt would round a number of this size. #}
    {% set as_of = run_query('select toString(toUnixTimestamp64Nano(now64(9)))')[0][0] %}
    {% if storage.feed %}
        {% do clickhouse_udf._await_running_inserts(job.table.identifier) %}
    {% endif %}

    {% set inputs = clickhouse_udf._stored_inputs(job) %}
    {% if is_full_load %}
        {% do clickhouse_udf._store(storage, job, clickhouse_udf._current_rows(job.table, inputs, is_full_load=true), as_of) %}
    {% endif %}

    {% set key = clickhouse_udf._names(job.table.key) %}
    {% set outdated = this.derivative('__outdated', 'table') %}
    {% do run_query(
        'create or replace table ' ~ outdated ~ ' engine = MergeTree order by (' ~ key ~ ') as '
        ~ clickhouse_udf._outdated_keys(storage, job) ~ adapter.get_model_query_settings(model)
    ) %}
    {% set ahead, wanted = run_query('select countIf(_is_ahead), countIf(_in_source) from ' ~ outdated)[0] %}

    {% if ahead %}
        {% set query %}
            delete from {{ storage.table }}
            where _as_of < {{ as_of }} and ({{ key }}) in (select {{ key }} from {{ outdated }} where _is_ahead)
            settings allow_nondeterministic_mutations = 1, lightweight_deletes_sync = 2
        {% endset %}
        {% do run_query(query) %}
    {% endif %}
    {% if wanted %}
        {% set rows %}
            (
                select {{ inputs }}
                from {{ job.table.sql }}
                where ({{ key }}) in (select {{ key }} from {{ outdated }})
                    and ({{ key }}, {{ clickhouse_udf._state(job) }}) in (select {{ key }}, _wanted from {{ outdated }} where _in_source)
                limit 1 by {{ key }}
            )
        {% endset %}
        {% do clickhouse_udf._store(storage, job, rows, as_of) %}
    {% endif %}
    {% do run_query('drop table ' ~ outdated) %}
{% endmacro %}


{% macro _store(storage, job, rows, as_of) %}
    {% do run_query(
        'insert into ' ~ storage.table ~ ' ' ~ clickhouse_udf._computed(job, rows, as_of)
        ~ adapter.get_model_query_settings(model)
    ) %}
{% endmacro %}


{% macro _state(job) -%}
    tuple({{ clickhouse_udf._names(job.table.version[0]) }}, _deleted, _fingerprint)
{%- endmacro %}


{#
    The keys whose stored row is missing, made from other input, or made by another build.
    `_is_ahead` marks those whose stored version has left the source, which no insert can replace.
#}
{% macro _outdated_keys(storage, job) -%}
    {%- set key = clickhouse_udf._names(job.table.key) -%}
    {%- set state = clickhouse_udf._state(job) -%}
    {%- set inputs = clickhouse_udf._stored_inputs(job) -%}
    {%- set version_function = modules.re.sub('\\W', '_', job.binary) ~ '_version' -%}
    {%- set is_stale -%}
        _function_version != (select {{ clickhouse_udf._names(version_function) }}({{ clickhouse_udf._literal(job.function) }}))
    {%- endset -%}
    select {{ key }}, _wanted, _in_source, _in_storage and (not _in_source or _stored.1 > _wanted.1) as _is_ahead
    from (
        {#- FINAL hides delete markers, so they are read apart. They count where a key has no live row. #}
        select
            {{ key }},
            max(not _is_stored) as _in_source,
            max(_is_stored) as _in_storage,
            argMaxIf(_state, (not _state.2, _state.1), not _is_stored) as _wanted,
            argMaxIf(_state, (not _state.2, _state.1), _is_stored) as _stored,
            max(_is_stale) as _has_stale_result
        from (
            select {{ key }}, {{ state }} as _state, 0 as _is_stored, 0 as _is_stale
            from {{ clickhouse_udf._current_rows(job.table, inputs) }}
            union all
            select {{ key }}, {{ state }}, 1, {{ is_stale }} from {{ storage.table }} final
            {% if job.table.deleted %}
            {% set marker = 'tuple(' ~ clickhouse_udf._names(job.table.version[0]) ~ ', 1, toUInt64(0))' %}
            union all
            select {{ key }}, {{ marker }}, 0, 0 from {{ job.table.sql }} where {{ clickhouse_udf._is_deleted(job.table.deleted) }}
            union all
            select {{ key }}, {{ marker }}, 1, 0 from {{ storage.table }} where _deleted
            {% endif %}
        )
        group by {{ key }}
    )
    where _in_source != _in_storage or _wanted != _stored or _has_stale_result
{% endmacro %}
