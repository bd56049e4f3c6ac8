{#
    An insert picks its materialized views when it starts. One that began before a feed existed
    bypasses it, and one that began before a feed was dropped still writes to its table.
#}
{% macro _await_running_inserts(table_name) %}
    {% set query %}
        {#- Without comments and values. #}
        select query_id, toValidUTF8(left(normalizeQueryKeepNames(query), 10000))
        from system.processes
        where query_kind in ('Insert', 'AsyncInsertFlush')
    {% endset %}
    {% set ids = [] %}
    {% set answers = {} %}
    {% for id, text in clickhouse_udf._rows(query) if clickhouse_udf._insert_may_reach(text, table_name, answers) %}
        {% do ids.append(clickhouse_udf._literal(id)) %}
    {% endfor %}
    {% if ids %}
        {% set query = 'select count() = 0 from system.processes where query_id in (' ~ ids | join(', ') ~ ')' %}
        {% do clickhouse_udf._poll(query, 'inserts into ' ~ table_name ~ ' to end') %}
    {% endif %}
{% endmacro %}


{# True unless the insert is known to go elsewhere. #}
{% macro _insert_may_reach(text, goal, answers) %}
    {% set name = clickhouse_udf._name_pattern() %}
    {% set found = modules.re.search(
        '(?i)\\binsert\\s+into\\s+(?:table\\s+)?(function\\s+)?(?:' ~ name ~ '\\s*\\.\\s*)?(' ~ name ~ ')', text
    ) %}
    {% if not found %}
        {{ return(true) }}
    {% elif found.group(1) %}
        {{ return(found.group(2).lower().startswith(('remote', 'cluster'))) }}
    {% endif %}
    {{ return(clickhouse_udf._rows_may_reach(clickhouse_udf._unquoted(found.group(2)), goal, answers)) }}
{% endmacro %}


{# Follows rows from a table of this name, in any database, through materialized views and tables that pass them on. #}
{% macro _rows_may_reach(name, goal, answers) %}
    {% if name == goal or name in answers %}
        {{ return(name == goal or answers[name]) }}
    {% endif %}
    {% set query %}
        select engine, engine_full, create_table_query, toString(uuid), toJSONString(dependencies_table)
        from system.tables where name = {{ clickhouse_udf._literal(name) }}
    {% endset %}
    {% set tables = clickhouse_udf._rows(query) %}
    {#- It may have been renamed, or be hidden from this user. #}
    {% do answers.update({name: not tables}) %}
    {% for engine, engine_full, definition, uuid, views in tables %}
        {% set onward = fromjson(views) %}
        {% set place_of_table = {'Distributed': 2, 'Buffer': 1, 'Alias': -1} %}
        {% if engine == 'MaterializedView' %}
            {% set target = clickhouse_udf._view_header(definition).target %}
            {% do onward.append(target[1] if target else '.inner_id.' ~ uuid) %}
        {% elif engine in place_of_table %}
            {% set strings = modules.re.findall("'(?:[^'\\\\]|\\\\.)*'", engine_full) %}
            {% do onward.append(clickhouse_udf._unquoted(strings[place_of_table[engine]] or '') or goal) %}
        {% endif %}
        {% for next in onward if clickhouse_udf._rows_may_reach(next, goal, answers) %}
            {% do answers.update({name: true}) %}
        {% endfor %}
    {% endfor %}
    {{ return(answers[name]) }}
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
    {% set before = clickhouse_udf._literal(clickhouse_udf._rows('select ' ~ last ~ state)[0][0]) %}
    {% do run_query('system refresh view ' ~ feed) %}
    {% do clickhouse_udf._poll("select status != 'Running' and " ~ last ~ ' != ' ~ before ~ state, what) %}
    {% set result, exception = clickhouse_udf._rows('select last_refresh_result, exception ' ~ state)[0] %}
    {% if result != 'Finished' %}
        {% do exceptions.raise_database_error(what ~ ' failed: ' ~ (exception or result)) %}
    {% endif %}
{% endmacro %}


{# Repeats the query until it gives 1. Jinja cannot pause, so the server does, between tries. #}
{% macro _poll(query, what) %}
    {% set seconds = var('clickhouse_udf_wait_seconds', 3600) %}
    {% set deadline = modules.datetime.datetime.now() + modules.datetime.timedelta(seconds=seconds) %}
    {% for attempt in range(100000) %}
        {% if clickhouse_udf._rows(query)[0][0] %}
            {{ return(none) }}
        {% elif modules.datetime.datetime.now() > deadline %}
            {% break %}
        {% endif %}
        {% do clickhouse_udf._rows('select sleep(' ~ [0.01 * loop.index, 1] | min ~ ')') %}
    {% endfor %}
    {% do exceptions.raise_database_error(
        'gave up waiting for ' ~ what ~ ' after ' ~ seconds ~ ' s; the variable clickhouse_udf_wait_seconds sets this limit'
    ) %}
{% endmacro %}
