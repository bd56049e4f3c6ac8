{#
    An insert picks its materialized views when it starts. One that began before a feed existed
    bypasses it, and one that began before a feed was dropped still writes to its table.
#}
{% macro _await_running_inserts(table_name) %}
    {% set running %}
        from system.processes
        where query_kind in ('Insert', 'AsyncInsertFlush') and match(query, concat(
            '(?i)insert\\s+into\\s+(table\\s+)?(\\S+\\.)?[`"]?', regexpQuoteMeta({{ clickhouse_udf._literal(table_name) }}), '(\\W|$)'
        ))
    {% endset %}
    {% set ids = run_query('select query_id ' ~ running).rows | map('first') | list %}
    {% if ids %}
        {% set query %}
            select count() = 0 from system.processes
            where query_id in ({% for id in ids %}{{ clickhouse_udf._literal(id) }}{{ ', ' if not loop.last }}{% endfor %})
        {% endset %}
        {% do clickhouse_udf._poll(query, 'inserts into ' ~ table_name ~ ' to end') %}
    {% endif %}
{% endmacro %}


{# Starts a refresh and returns when it has ended. It fails if the refresh does. #}
{% macro _refresh(feed) %}
    {% if not adapter.is_before_version('24.10') %}
        {% do run_query('system refresh view ' ~ feed) %}
        {% do run_query('system wait view ' ~ feed) %}
    {% else %}
        {% do clickhouse_udf._refresh_by_polling(feed) %}
    {% endif %}
{% endmacro %}


{# ClickHouse 24.8 has no SYSTEM WAIT VIEW. #}
{% macro _refresh_by_polling(feed) %}
    {% set state %}
        from system.view_refreshes
        where database = {{ clickhouse_udf._literal(feed.schema) }} and view = {{ clickhouse_udf._literal(feed.identifier) }}
    {% endset %}
    {% set what = 'the refresh of ' ~ feed %}
    {#-
        A refresh that is running now may have read the source too early to count. Failures are not
        counted, so two of them differ only by their time, in whole seconds.
    #}
    {% do clickhouse_udf._poll("select status != 'Running' and (exception = '' or now() > last_refresh_time) " ~ state, what) %}
    {% set last = "toString((refresh_count, last_refresh_time, exception = ''))" %}
    {% set before = clickhouse_udf._literal(run_query('select ' ~ last ~ state)[0][0]) %}
    {% do run_query('system refresh view ' ~ feed) %}
    {% do clickhouse_udf._poll("select status != 'Running' and " ~ last ~ ' != ' ~ before ~ state, what) %}
    {% set result, exception = run_query('select last_refresh_result, exception ' ~ state)[0] %}
    {% if result != 'Finished' %}
        {% do exceptions.raise_database_error(what ~ ' failed: ' ~ (exception or result)) %}
    {% endif %}
{% endmacro %}


{# Repeats the query until it gives 1. Jinja cannot pause, so the server does, between tries. #}
{% macro _poll(query, what) %}
    {% set seconds = var('clickhouse_udf_wait_seconds', 3600) %}
    {% set deadline = modules.datetime.datetime.now() + modules.datetime.timedelta(seconds=seconds) %}
    {% for attempt in range(100000) %}
        {% if run_query(query)[0][0] %}
            {{ return(none) }}
        {% elif modules.datetime.datetime.now() > deadline %}
            {% break %}
        {% endif %}
        {% do run_query('select sleep(' ~ [0.01 * loop.index, 1] | min ~ ')') %}
    {% endfor %}
    {% do exceptions.raise_database_error(
        'gave up waiting for ' ~ what ~ ' after ' ~ seconds ~ ' s; the variable clickhouse_udf_wait_seconds sets this limit'
    ) %}
{% endmacro %}
