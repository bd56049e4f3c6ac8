{# The REFRESH clause as the model's config has it. It is part of storage's name, so its text must not change. #}
{% macro _written_schedule() %}
    {% set dependencies = clickhouse_udf._as_list(config.get('refreshable').get('depends_on') or []) %}
    {{ return((clickhouse_udf._timing() ~ clickhouse_udf._depends_on(dependencies)).split() | join(' ')) }}
{% endmacro %}


{# The REFRESH clause for the server, which knows a model's schedule by the name of its materialized view. #}
{% macro _schedule() %}
    {% set written = clickhouse_udf._as_list(config.get('refreshable').get('depends_on') or []) %}
    {% set views = clickhouse_udf._materialized_views(' REFRESH ') | selectattr('schedule') | list if written else [] %}
    {% set dependencies = [] %}
    {% for schema, name in clickhouse_udf._table_names(written | join(', ')) %}
        {% do dependencies.append(clickhouse_udf._dependency(schema, name, views)) %}
    {% endfor %}
    {{ return(clickhouse_udf._timing() ~ clickhouse_udf._depends_on(dependencies)) }}
{% endmacro %}


{% macro _timing() -%}
    {%- set schedule = config.get('refreshable') -%}
    REFRESH {{ schedule.get('interval') }}{{ ' RANDOMIZE FOR ' ~ schedule.get('randomize') if schedule.get('randomize') }}
{%- endmacro %}


{% macro _depends_on(names) -%}
    {{ ' DEPENDS ON ' ~ names | unique(case_sensitive=true) | join(', ') if names }}
{%- endmacro %}


{# The refreshable view that a name in `depends_on` stands for. The server would wait for ever on any other. #}
{% macro _dependency(schema, name, views) %}
    {% set models = graph.nodes.values() | selectattr('resource_type', '==', 'model') | selectattr('config.refreshable') | list %}
    {% set places = [[schema, name]] if schema else [[target.schema, name], [this.schema, name]] %}
    {% for node in models if not schema and node.name == name %}
        {% do places.append([node.schema, node.alias]) %}
    {% endfor %}

    {% for place in places %}
        {% for view in views if place in [[view.schema, view.name], view.target, [view.schema, clickhouse_udf._fed_model(view)]] %}
            {{ return(clickhouse_udf._qualified(view.schema, view.name)) }}
        {% endfor %}
    {% endfor %}

    {#- A model that is built later. If it is one of ours, its run puts its feed in the place of its name. #}
    {% for schema, name in places if not config.get('refreshable').get('depends_on_validation') %}
        {% for node in models if node.schema == schema %}
            {% set is_ours = node.config.materialized == 'udf_periodic' and name == node.alias %}
            {% if is_ours or node.config.materialized == 'materialized_view' and (name ~ '_').startswith(node.alias ~ '_') %}
                {% if node.unique_id not in selected_resources %}
                    {% do exceptions.warn(model.name ~ " will not refresh until " ~ node.name ~ " is built") %}
                {% endif %}
                {% set has_suffix = not is_ours and name == node.alias and 'materialization_target_table' not in node.raw_code %}
                {{ return(clickhouse_udf._qualified(schema, name ~ '_mv' if has_suffix else name)) }}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do clickhouse_udf._refuse('periodic', "would never refresh: " ~ name ~ ", in its depends_on, has no schedule on the server") %}
{% endmacro %}


{# Makes the feeds that wait for any of these names wait for `successor`, or for none of them. #}
{% macro _redirect_dependents(schema, names, successor) %}
    {% for view in clickhouse_udf._materialized_views(' DEPENDS ON ') if clickhouse_udf._fed_model(view) %}
        {% set kept = [] %}
        {% for place in view.dependencies if place[0] != schema or place[1] not in names %}
            {% do kept.append(clickhouse_udf._qualified(*place)) %}
        {% endfor %}
        {% if kept | length < view.dependencies | length %}
            {% if successor %}
                {% do kept.append(clickhouse_udf._qualified(schema, successor)) %}
            {% else %}
                {% do exceptions.warn(
                    clickhouse_udf._fed_model(view) ~ " no longer waits for " ~ names[0] ~ ": take that out of its depends_on"
                ) %}
            {% endif %}
            {% do clickhouse_udf._alter(
                clickhouse_udf._qualified(view.schema, view.name),
                'modify ' ~ view.schedule ~ clickhouse_udf._depends_on(kept)
            ) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
