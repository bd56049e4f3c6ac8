{# Rows are counted, since EXCEPT would overlook one that is there twice. JSON would take a NaN for a NULL. #}
{% test same_rows_as(model, other) %}
select __udf_row as row, countIf(__udf_is_own) as times_here, countIf(not __udf_is_own) as times_there
from (
    select toString(tuple(*)) as __udf_row, true as __udf_is_own from {{ model }}
    union all
    select toString(tuple(*)) as __udf_row, false as __udf_is_own from {{ other }}
)
group by __udf_row
having times_here != times_there
{% endtest %}
