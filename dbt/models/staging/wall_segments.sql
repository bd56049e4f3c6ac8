select
    wall_design_key,
    segment_number,
    segment_id,
    segment_name,
    bond,
    courses,
    bricks,
    brick_defs,
    faces,
    parents,
    -- From the faces, so that this calls no second function and can read a stored summary.
    arraySum(
        face -> toUInt128(face.size[1]) * face.size[2] * face.size[3],
        JSONExtract(faces, 'Array(Tuple(size Array(UInt64)))')
    ) / 1e9 as volume_m3
from {{ ref(var('summary_model', 'wall_summary')) }}
array join
    arrayEnumerate(segment_ids) as segment_number,
    segment_ids as segment_id,
    segment_names as segment_name,
    segment_bonds as bond,
    segment_courses as courses,
    segment_bricks as bricks,
    segment_brick_defs as brick_defs,
    segment_faces as faces,
    segment_parents as parents
