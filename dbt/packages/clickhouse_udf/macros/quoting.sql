{% macro _literal(text) -%}
    '{{ text | replace('\\', '\\\\') | replace("'", "\\'") }}'
{%- endmacro %}


{# One name or a list of them, quoted and joined by commas. #}
{% macro _names(names) -%}
    {%- for name in clickhouse_udf._as_list(names) -%}
        `{{ name | replace('\\', '\\\\') | replace('`', '\\`') }}`{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{% macro _as_list(value) %}
    {{ return([value] if value is string else value | list) }}
{% endmacro %}
