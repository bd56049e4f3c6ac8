select
    key as wall_design_key,
    summary.id as segment_ids,
    summary.name as segment_names,
    summary.bond as segment_bonds,
    summary.courses as segment_courses,
    summary.bricks as segment_bricks,
    summary.brick_defs as segment_brick_defs,
    summary.faces as segment_faces,
    summary.parents as segment_parents
from (
    select key, raw_value
    from {{ source('rotunda', 'wall_designs') }} final
    where deleted = 0
)
array join [wall_summary(raw_value)] as summary
where notEmpty(summary.id)
