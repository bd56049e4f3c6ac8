{%- set most = var('next_bricks_per_segment', 100) %}
{%- if most is not integer or most is boolean or not 1 <= most <= 100000 %}
    {%- do exceptions.raise_compiler_error('next_bricks_per_segment must be a number from 1 to 100000, not ' ~ tojson(most)) %}
{%- endif %}
-- Only joins and ARRAY JOIN follow the reads. On older servers, a WHERE would keep a reader's filter on
-- the key from the functions.
with placed as (
    select wall_design_key, segment_id, arraySort(groupArray(brick_number)) as numbers
    from {{ clickhouse_udf.current_rows(
        source('rotunda', 'brick_placements'),
        key=['wall_design_key', 'segment_id', 'brick_number'], version='version', deleted='deleted'
    ) }}
    group by wall_design_key, segment_id
),

segments as (
    select
        progress.wall_design_key as wall_design_key,
        progress.segment_id as segment_id,
        -- A segment that must wait has nothing to lay.
        if(progress.parents_finished, progress.planned_bricks, 0) as to_lay,
        arrayFilter(number -> number < to_lay, placed.numbers) as laid
    from {{ ref('segment_progress') }} as progress
    left join placed
        on progress.wall_design_key = placed.wall_design_key and progress.segment_id = placed.segment_id
),

-- The runs of numbers that are not laid: before each laid brick, and after the last. Most are empty.
gaps as (
    select
        wall_design_key,
        segment_id,
        arrayPushFront(arrayMap(number -> number + 1, laid), 0) as firsts,
        arrayMap((first, past) -> toInt64(past - first), firsts, arrayPushBack(laid, to_lay)) as sizes
    from segments
),

wanted as (
    select wall_design_key, groupArray((segment_id, gap.1, toUInt32(gap.2))) as runs
    from gaps
    array join arrayFilter(
        run -> run.2 > 0,
        arrayMap(
            (first, size, total) -> (first, least(size, {{ most }} - (total - size))),
            firsts, sizes, arrayCumSum(sizes)
        )
    ) as gap
    group by wall_design_key
),

designs as (
    select wanted.wall_design_key as wall_design_key, wanted.runs as runs, saved.raw_value as raw_value
    from wanted
    inner join {{ clickhouse_udf.current_rows(
        source('rotunda', 'wall_designs'), key='key', version='version', deleted='deleted', columns='key, raw_value'
    ) }} as saved
        on wanted.wall_design_key = saved.key
),

-- Each run takes a copy of its design to the function: 10 GB for 10,000 runs in a design of 1 MB. ARRAY JOIN
-- splits a block only between rows, so it takes two steps to make those copies a few at a time.
calls as (
    select wall_design_key, raw_value, run.1 as segment_id, run.2 as first_number, run.3 as brick_count
    from (
        select wall_design_key, raw_value, batch
        from designs
        array join arraySplit((run, nth) -> nth % 64 = 0, runs, arrayEnumerate(runs)) as batch
    )
    array join batch as run
    settings max_block_size = 64
)

select
    wall_design_key,
    segment_id,
    brick.number as brick_number,
    brick.course as course,
    brick.face as face,
    brick.brick_def as brick_def,
    brick.kind as kind,
    brick.is_cut as is_cut,
    brick.centre as centre_mm,
    brick.size as size_mm
from calls
array join wall_bricks(raw_value, segment_id, first_number, brick_count) as brick
