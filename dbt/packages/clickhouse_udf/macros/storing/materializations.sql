{% materialization udf_live, adapter='clickhouse' %}
    {{ return(clickhouse_udf._materialize('live', sql, pre_hooks, post_hooks)) }}
{% endmaterialization %}


{% materialization udf_periodic, adapter='clickhouse' %}
    {{ return(clickhouse_udf._materialize('periodic', sql, pre_hooks, post_hooks)) }}
{% endmaterialization %}


{% materialization udf_cached, adapter='clickhouse' %}
    {{ return(clickhouse_udf._materialize('cached', sql, pre_hooks, post_hooks)) }}
{% endmaterialization %}


{#
    Nothing that an insert or a reader uses is ever altered. A changed definition gets a new storage
    table and feed beside the old ones, which go once the public view has switched. So a run that
    stops anywhere leaves a working model, and the next run finishes the job.
#}
{% macro _materialize(mode, sql, pre_hooks, post_hooks) %}
    {% set found = clickhouse_udf._find_results(sql) %}
    {% set job = clickhouse_udf._on_real_table(found.job) %}
    {% do clickhouse_udf._refuse_what_cannot_be_stored(mode, job) %}
    {% set existing = load_cached_relation(this) %}
    {% set view = this.incorporate(type='view') %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}

    {% set storage = clickhouse_udf._storage(mode, job) %}
    {% set present = clickhouse_udf._owned_relations(this) %}
    {% set is_new = storage.table.identifier not in present %}
    {% if is_new %}
        {% do clickhouse_udf._create_storage(storage, job) %}
    {% endif %}
    {% if storage.feed and storage.feed.identifier not in present %}
        {% do clickhouse_udf._create_feed(storage, job) %}
    {% endif %}

    {% if flags.EMPTY %}
    {% elif mode == 'periodic' %}
        {% do clickhouse_udf._refresh(storage.feed) %}
    {% else %}
        {% do clickhouse_udf._catch_up(storage, job, is_full_load=is_new or should_full_refresh()) %}
    {% endif %}

    {% call statement('main') %}
        {{ get_create_view_as_sql(view, clickhouse_udf._reading_storage(found, storage)) }}
    {% endcall %}
    {% for relation in [view, storage.table] %}
        {% do apply_grants(relation, config.get('grants'), should_revoke(existing, full_refresh_mode=true)) %}
    {% endfor %}
    {% do persist_docs(view, model) %}

    {% set in_use = [storage.table, storage.feed] | select | map(attribute='identifier') | list %}
    {% do clickhouse_udf._retire(this, present | reject('in', in_use) | list) %}

    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [view]}) }}
{% endmacro %}


{% macro _refuse_what_cannot_be_stored(mode, job) %}
    {% set schedule = config.get('refreshable') %}
    {% if this.should_on_cluster %}
        {% set problem = "cannot be created ON CLUSTER; set disable_on_cluster=true to keep it on one server" %}
    {% elif not job.table.engine %}
        {% set problem = "reads " ~ job.table.sql ~ ", which is not a table or view on the server" %}
    {% elif mode == 'live' and not job.table.engine.endswith('MergeTree') %}
        {% set problem = "must read a MergeTree table, and " ~ job.table.sql ~ " is a " ~ job.table.engine %}
    {% elif mode != 'periodic' and not job.binary %}
        {% set problem = "must tell results() which binary holds " ~ job.function ~ ": pass binary='NAME'" %}
    {% elif mode == 'periodic' and not schedule %}
        {% set problem = "needs a schedule, such as refreshable={'interval': 'EVERY 1 HOUR'}" %}
    {% elif mode == 'periodic' and schedule is mapping and schedule.get('append') %}
        {% set problem = "replaces its rows on each refresh, so it cannot have 'append'" %}
    {% endif %}
    {% if problem is defined %}
        {% do exceptions.raise_compiler_error("the udf_" ~ mode ~ " model " ~ model.name ~ " " ~ problem) %}
    {% endif %}
{% endmacro %}


{# Storage outlives an --empty or --sample run, so it must not be fed by their stand-in for the table. #}
{% macro _on_real_table(job) %}
    {% set table = job.table %}
    {% if table.schema and not table.engine %}
        {% set relation = api.Relation.create(schema=table.schema, identifier=table.identifier) %}
        {% do job.update(table=clickhouse_udf._versioned_table(relation, table.key, table.version, table.deleted)) %}
    {% endif %}
    {{ return(job) }}
{% endmacro %}


{# The model's query, with storage in the place of its call of results(). #}
{% macro _reading_storage(found, storage) -%}
    {%- set final = 'final' if storage.is_replacing -%}
    {%- set where = 'where ' ~ found.job.where if found.job.where -%}
    {{ found.before }}
    {% if '*' in found.before ~ found.after or where and found.after | trim -%}
        (select {{ clickhouse_udf._identity(found.job) }}, result from {{ storage.table }} {{ final }} {{ where }}) as results
    {%- else -%}
        {#- Nothing can see the other columns, and with no subquery only the fields in use are read. #}
        {{ storage.table }} as results {{ final }} {{ where }}
    {%- endif %}
    {{ found.after }}
{%- endmacro %}
