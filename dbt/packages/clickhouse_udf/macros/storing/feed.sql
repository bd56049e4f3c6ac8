{#
    A feed's name says nothing of what it does today: the source may have been replaced or the feed edited,
    and the server keeps a SQL function's body in place of its name. So each run defines the feed again.
#}
{% macro _ensure_feed(storage, job, schedule, owned) %}
    {% set feed = storage.feed %}
    {% set query = clickhouse_udf._feed_query(storage, job, schedule) %}
    {% set present = owned | selectattr('name', '==', feed.identifier) | first | default(none) %}
    {% set is_kept = present and present.target == [storage.table.schema, storage.table.identifier]
        and (not present.schedule) == (not schedule) %}
    {% if not is_kept %}
        {% if present %}
            {% do clickhouse_udf._drop_materialized_view(feed.schema, feed.identifier) %}
        {% endif %}
        {#- Without EMPTY a first refresh starts by itself, and the awaited one would be a second. #}
        {% do run_query(
            'create materialized view ' ~ feed ~ ' ' ~ (schedule or '') ~ ' to ' ~ storage.table
            ~ (' empty' if schedule else '') ~ ' as ' ~ query
        ) %}
    {% endif %}

    {#-
        This takes one step, so no insert finds the feed missing. It also unlinks the feed's name from a source
        that was renamed. That link outlasts DROP VIEW, and can keep inserts from a new feed of the same name.
    #}
    {% if is_kept or not schedule %}
        {% do clickhouse_udf._alter(feed, 'modify query ' ~ query) %}
    {% endif %}
    {% if is_kept and schedule %}
        {% do clickhouse_udf._alter(feed, 'modify ' ~ schedule) %}
        {% do run_query('system start view ' ~ feed) %}
    {% elif not schedule and [job.table.schema, job.table.identifier] not in clickhouse_udf._followed_tables(feed.schema, feed.identifier) %}
        {% do exceptions.raise_database_error(
            'the server does not pass inserts into ' ~ job.table.sql ~ ' to ' ~ feed ~ '; drop that view, and run again'
        ) %}
    {% endif %}
{% endmacro %}


{% macro _feed_query(storage, job, schedule) -%}
    {%- set inputs = clickhouse_udf._stored_inputs(job) -%}
    {%- if schedule -%}
        {{ clickhouse_udf._computed(storage, job, clickhouse_udf._current_rows(job.table, inputs, is_full_load=true)) }}
        {{ clickhouse_udf._settings(job, allow_experimental_refreshable_materialized_view=1) }}
    {%- else -%}
        {{ clickhouse_udf._computed(storage, job, '(select ' ~ inputs ~ ' from ' ~ job.table.sql ~ ')') }}
        {{ clickhouse_udf._settings(job) }}
    {%- endif -%}
{%- endmacro %}


{# Returns when no insert can still write through it. #}
{% macro _drop_materialized_view(schema, name) %}
    {% set sources = clickhouse_udf._followed_tables(schema, name) %}
    {% do run_query('drop view ' ~ clickhouse_udf._qualified(schema, name)) %}
    {% for _, source in sources %}
        {% do clickhouse_udf._await_running_inserts(source) %}
    {% endfor %}
{% endmacro %}
