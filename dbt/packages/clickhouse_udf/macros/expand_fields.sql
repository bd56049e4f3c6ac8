{#
    A column for each field of `column`, which holds a result of `function`. The server is asked
    for the fields, so the next run picks up those that a deploy has added.
    `cargo udf new` copies this file, so it uses no other macro.
#}
{% macro expand_fields(column, function, prefix='', except=[], argument_types=['String']) -%}
    {%- if not execute -%}
        {{ return('*') }}
    {%- endif -%}
    {%- set escape = modules.re.compile("([\\\\'`])").sub -%}
    {%- set query -%}
        describe (select `{{ escape('\\\\\\1', function) }}`(
            {%- for type in argument_types -%}
                materialize(defaultValueOfTypeName('{{ escape('\\\\\\1', type) }}')){{ ', ' if not loop.last }}
            {%- endfor -%}
        )) settings print_pretty_type_names = 0
    {%- endset -%}
    {%- set type = run_query(query).rows[0][1] -%}
    {%- if not type.startswith('Tuple(') -%}
        {%- do exceptions.raise_compiler_error('expand_fields: ' ~ function ~ ' returns ' ~ type ~ ', which has no fields') -%}
    {%- endif -%}
    {%- set query = "select toJSONString(tupleNames(defaultValueOfTypeName('" ~ escape('\\\\\\1', type) ~ "')))" -%}
    {%- set fields = fromjson(run_query(query).rows[0][0]) -%}

    {%- set except = [except] if except is string else except -%}
    {%- for name in except if name not in fields -%}
        {%- do exceptions.raise_compiler_error(
            'expand_fields: ' ~ function ~ ' has no field ' ~ name ~ ', only ' ~ fields | join(', ')
        ) -%}
    {%- endfor -%}
    {%- for name in fields if name not in except -%}
        {%- if prefix ~ name == column -%}
            {%- do exceptions.raise_compiler_error(
                'expand_fields: the field ' ~ name ~ ' would hide the column that it comes from; pass a prefix'
            ) -%}
        {%- endif -%}
        {{ column }}.`{{ escape('\\\\\\1', name) }}` as `{{ escape('\\\\\\1', prefix ~ name) }}`{{ ',\n    ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
