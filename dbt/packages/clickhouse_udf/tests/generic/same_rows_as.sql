{# Rows are counted, since EXCEPT would overlook one that is there twice. #}
{% test same_rows_as(model, other) %}
select row, countIf(is_own) as times_here, countIf(not is_own) as times_there
from (
    select toJSONString(tuple(*)) as row, true as is_own from {{ model }}
    union all
    select toJSONString(tuple(*)) as row, false as is_own from {{ other }}
)
group by row
having times_here != times_there
{% endtest %}
