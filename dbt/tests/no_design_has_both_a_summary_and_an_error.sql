-- The summary and the errors come from different functions, which must agree.
select wall_design_key, count() as times
from (
    select wall_design_key from {{ ref('wall_summary') }}
    union all
    select wall_design_key from {{ ref('wall_design_errors') }}
)
group by wall_design_key
having times != 1
