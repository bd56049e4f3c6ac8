select wall_design_key, fault
from {{ ref('wall_summary') }}
array join [
    if(empty(segment_ids), 'no segments', ''),
    if(length(arrayDistinct(segment_ids)) != length(segment_ids), 'a repeated segment id', ''),
    if(
        arrayExists(count -> count != length(segment_ids), [
            length(segment_names), length(segment_bonds), length(segment_courses),
            length(segment_bricks), length(segment_brick_defs), length(segment_faces),
            length(segment_parents)
        ]),
        'arrays of different lengths', ''
    ),
    if(hasAll(['stretcher', 'stack', 'header', 'english', 'flemish'], segment_bonds), '', 'an unknown bond'),
    if(hasAll(segment_ids, arrayFlatten(segment_parents)), '', 'a parent that is no segment'),
    if(arrayAll(faces -> JSONLength(faces) > 0, segment_faces), '', 'a segment with no faces')
] as fault
where fault != ''
