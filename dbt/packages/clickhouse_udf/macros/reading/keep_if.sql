{# A WHERE that a reader's filter can pass on its way to the function. On 24.8 it passes no real one. #}
{% macro keep_if(condition) -%}
    array join range(if({{ condition }}, 1, 0)) as _kept
{%- endmacro %}
