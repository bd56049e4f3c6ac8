{#
    True to dbt. `cargo udf superset` finds it by its comment, and puts in its place the dashboard's
    filters on the dataset's `column`. `expression` is that column's SQL here, where its name won't do.
#}
{% macro dashboard_filter(column, expression=none) -%}
    {%- if column is not string or not column or not (expression is none or expression is string) -%}
        {%- do exceptions.raise_compiler_error(
            "dashboard_filter() takes one column's name in quotes, and optionally a SQL expression in quotes"
        ) -%}
    {%- endif -%}
    {%- set place = tojson([column, expression or clickhouse_udf._names(column)]) -%}
    true /* clickhouse_udf.dashboard_filter: {{ place | replace('*', '\\u002a') }} */
{%- endmacro %}
