-- The segments are read once, and only GROUP BY and ARRAY JOIN follow. A self-join would call the
-- function twice, and a window function would hide a filter on the key from older servers.
with placed as (
    select wall_design_key, segment_id, count() as placed_bricks
    from {{ clickhouse_udf.current_rows(
        source('rotunda', 'brick_placements'),
        key=['wall_design_key', 'segment_id', 'brick_number'], version='version', deleted='deleted'
    ) }}
    where {{ clickhouse_udf.dashboard_filter('wall_design_key') }}
    group by wall_design_key, segment_id
),

counted as (
    select
        segments.wall_design_key as wall_design_key,
        segments.segment_id as id,
        segments.segment_name as name,
        segments.parents as parents,
        segments.bricks as planned,
        ifNull(placed.placed_bricks, 0) as laid
    from {{ ref('wall_segments') }} as segments
    left join placed
        on segments.wall_design_key = placed.wall_design_key and segments.segment_id = placed.segment_id
    where {{ clickhouse_udf.dashboard_filter('wall_design_key', 'segments.wall_design_key') }}
),

designs as (
    select
        wall_design_key,
        groupArray((id, name, planned, laid)) as segments,
        groupArrayIf(id, laid < planned) as unfinished,
        groupArray(length(parents)) as parent_counts,
        groupArrayArray(parents) as all_parents
    from counted
    group by wall_design_key
),

-- has(unfinished, parent) for each parent would be quadratic in a design's segments. Numbering the
-- ids in order of first appearance is linear: the unfinished ones get the lowest numbers.
numbered as (
    select
        wall_design_key,
        segments,
        length(unfinished) as unfinished_count,
        arrayReduceInRanges(
            'min',
            arrayMap(
                (total, count) -> (toInt64(length_before + total - count + 1), count),
                arrayCumSum(parent_counts), parent_counts
            ),
            arrayEnumerateDense(arrayConcat(unfinished, all_parents))
        ) as lowest_parent_numbers
    from (select *, length(unfinished) as length_before from designs)
)

select
    wall_design_key,
    segment.1 as segment_id,
    segment.2 as segment_name,
    segment.3 as planned_bricks,
    segment.4 as placed_bricks,
    toBool(placed_bricks >= planned_bricks) as is_finished,
    -- 0 is the minimum of no parents.
    toBool(lowest_parent_number = 0 or lowest_parent_number > unfinished_count) as parents_finished
from numbered
array join segments as segment, lowest_parent_numbers as lowest_parent_number
