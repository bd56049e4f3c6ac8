{#
    A storage table and its feed are named for everything that decides what they hold. That includes
    the number of the format: raise it when the columns below change, and old storage is rebuilt.
#}
{% macro _storage(mode, job) %}
    {% set format = 1 %}
    {% set columns = clickhouse_udf._described_columns(job) %}
    {% set is_replacing = mode != 'periodic' %}
    {% set schedule = '' if is_replacing else refreshable_mv_clause().split() | join(' ') %}
    {% set table = job.table %}
    {% set digest = local_md5(tojson([
        format, table.schema, table.identifier, table.key, table.version, table.deleted,
        job.function, job.arguments, job.fingerprint, columns, schedule,
    ]))[:8] %}
    {{ return({
        'table': this.derivative('__storage_' ~ digest, 'table'),
        'feed': none if mode == 'cached' else this.derivative('__feed_' ~ digest, 'materialized_view'),
        'format': format,
        'columns': columns,
        'is_replacing': is_replacing,
        'schedule': schedule,
    }) }}
{% endmacro %}


{# The name and type of each key column, of the version and of the result, in that order. #}
{% macro _described_columns(job) %}
    {% set query %}
        describe (
            select {{ clickhouse_udf._identity(job) }}, {{ clickhouse_udf._call(job) }} as result
            from (select {{ clickhouse_udf._inputs(job) }} from {{ job.table.sql }})
        )
        settings print_pretty_type_names = 0
    {% endset %}
    {% set columns = [] %}
    {% for row in run_query(query).rows %}
        {% do columns.append([row[0], row[1]]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{#
    Of a key's rows, the highest version wins. Within a version, the row made from the later state of
    the source wins, whichever was written last.
#}
{% macro _create_storage(storage, job) %}
    {% set query %}
        create table {{ storage.table }} (
            {% for name, type in storage.columns %}
            {{ clickhouse_udf._names(name) }} {{ type }},
            {% endfor %}
            _function_version LowCardinality(String),
            _deleted UInt8,
            _fingerprint UInt64,
            _as_of Int64
            {% if storage.is_replacing %}
            , _rank Int256 materialized bitShiftLeft({{ clickhouse_udf._version_number(storage.columns[-2]) }}, 64) + _as_of
            {% endif %}
        )
        engine = {{ 'ReplacingMergeTree(_rank, _deleted)' if storage.is_replacing else 'MergeTree' }}
        order by ({{ clickhouse_udf._names(job.table.key) }})
        {#- Results are wide and often read one at a time. #}
        settings index_granularity = 256
        comment 'clickhouse_udf storage, format {{ storage.format }}'
    {% endset %}
    {% do run_query(query) %}
{% endmacro %}


{% macro _version_number(column) -%}
    {%- set name, type = column -%}
    {%- if type.startswith('DateTime64') -%}
        toInt256(reinterpretAsInt64({{ clickhouse_udf._names(name) }}))
    {%- elif modules.re.match('U?Int(8|16|32|64|128)$|Date', type) -%}
        toInt256({{ clickhouse_udf._names(name) }})
    {%- else -%}
        {%- do exceptions.raise_compiler_error(
            "the version " ~ name ~ " is a " ~ type ~ "; it must be a date, a time or an integer of up to 128 bits"
        ) -%}
    {%- endif -%}
{%- endmacro %}


{% macro _create_feed(storage, job) %}
    {% set inputs = clickhouse_udf._stored_inputs(job) %}
    {% set query %}
        create materialized view {{ storage.feed }} {{ storage.schedule }} to {{ storage.table }}
        {% if storage.schedule %}
            {#- Else a first refresh starts by itself, and the awaited one would be a second. #}
            empty as {{ clickhouse_udf._computed(job, clickhouse_udf._current_rows(job.table, inputs, is_full_load=true)) }}
            settings allow_experimental_refreshable_materialized_view = 1
        {% else %}
            as {{ clickhouse_udf._computed(job, '(select ' ~ inputs ~ ' from ' ~ job.table.sql ~ ')') }}
        {% endif %}
    {% endset %}
    {% do run_query(query) %}
{% endmacro %}


{% macro _stored_inputs(job) -%}
    {{ clickhouse_udf._inputs(job) }},
    {{ clickhouse_udf._is_deleted(job.table.deleted) }} as _deleted,
    {#- As bytes, since ClickHouse 24.8 cannot hash a NULL. #}
    if(_deleted, 0, cityHash64(formatRow('RowBinary', {{ job.fingerprint or job.arguments | join(', ') }}))) as _fingerprint
{%- endmacro %}


{#
    Storage rows for these source rows. The version comes from the very call that made the result.
    A deleted row is kept, to hide older ones, and its arguments never reach the function.
#}
{% macro _computed(job, rows, as_of='toUnixTimestamp64Nano(now64(9))') -%}
    {%- set arguments = clickhouse_udf._argument_names(job) -%}
    {%- set parameters = arguments | map('replace', '_argument', '_value') | join(', ') -%}
    select
        {{ clickhouse_udf._identity(job) }},
        tupleElement(_answer, 1) as result,
        tupleElement(_answer, 2) as _function_version,
        _deleted,
        _fingerprint,
        {{ as_of }} as _as_of
    from {{ rows }}
    left array join arrayMap(
        ({{ parameters }}) -> {{ clickhouse_udf._names(job.function ~ '_stamped') }}({{ parameters }})
        {%- for argument in arguments %}, arraySlice([{{ argument }}], 1 + _deleted){% endfor %}
    ) as _answer
{%- endmacro %}
