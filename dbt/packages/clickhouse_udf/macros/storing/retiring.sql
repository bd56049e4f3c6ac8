{% macro drop_storage(schema, name) %}
    {% set view = api.Relation.create(schema=schema, identifier=name) %}
    {% set owned = clickhouse_udf._owned_relations(view) %}
    {% if not owned %}
        {% do exceptions.raise_compiler_error(view ~ ' has no stored results') %}
    {% endif %}
    {% do clickhouse_udf._retire(view, owned) %}
{% endmacro %}


{# The names of a model's storage tables and feeds, of any definition. #}
{% macro _owned_relations(view) %}
    {% set query %}
        select name
        from system.tables
        where database = {{ clickhouse_udf._literal(view.schema) }} and match(name, concat(
            '^', regexpQuoteMeta({{ clickhouse_udf._literal(view.identifier) }}), '__(storage|feed)_[0-9a-f]{8}$'
        ))
    {% endset %}
    {{ return(run_query(query).rows | map('first') | list) }}
{% endmacro %}


{# Feeds go first, and their tables only when no insert can still write to them. #}
{% macro _retire(view, names) %}
    {% set schema = clickhouse_udf._names(view.schema) %}
    {% for feed in names if feed.startswith(view.identifier ~ '__feed_') %}
        {% set query %}
            select name from system.tables
            where has(arrayZip(dependencies_database, dependencies_table),
                ({{ clickhouse_udf._literal(view.schema) }}, {{ clickhouse_udf._literal(feed) }}))
        {% endset %}
        {% set sources = run_query(query).rows | map('first') | list %}
        {% do run_query('drop view ' ~ schema ~ '.' ~ clickhouse_udf._names(feed)) %}
        {% for name in sources %}
            {% do clickhouse_udf._await_running_inserts(name) %}
        {% endfor %}
    {% endfor %}
    {% for table in names if table.startswith(view.identifier ~ '__storage_') %}
        {% do run_query('drop table ' ~ schema ~ '.' ~ clickhouse_udf._names(table)) %}
    {% endfor %}
{% endmacro %}
