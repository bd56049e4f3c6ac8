version: 2

models:
  - name: wall_segments
    description: One row per segment of each design that has a summary.
    config:
      meta:
        superset:
          metrics:
            - {metric_name: segments, verbose_name: Segments, expression: count(*)}
            - {metric_name: total_bricks, verbose_name: Bricks, expression: sum(bricks), d3format: ",d"}
            - {metric_name: total_volume, verbose_name: Volume in m³, expression: sum(volume_m3), d3format: ",.2f"}
    columns:
      - name: wall_design_key
        description: Identifies the design.
      - name: segment_number
        description: The segment's place in its design, from 1.
      - name: segment_id
        description: Identifies the segment in its design.
      - name: segment_name
        description: The segment's name.
      - name: bond
        description: "`stretcher`, `stack`, `header`, `english` or `flemish`."
      - name: courses
        description: How many whole courses fit in the segment.
      - name: bricks
        description: How many bricks the segment takes. A cut brick counts as one.
      - name: brick_defs
        description: The distinct kinds of brick that the segment lists.
      - name: faces
        description: The segment's boxes as a JSON array, one per leg of its path, in millimetres.
      - name: parents
        description: The ids of the segments that this one rests on.
      - name: volume_m3
        description: The summed volume of the faces, in cubic metres.

  - name: segment_progress
    description: Placed bricks against planned, for each row of `wall_segments`, started or not.
    config:
      meta:
        superset:
          metrics:
            - metric_name: bricks_placed
              verbose_name: Placed
              expression: sum(placed_bricks)
              d3format: ",d"
            - metric_name: bricks_left
              verbose_name: To place
              expression: sum(greatest(planned_bricks - placed_bricks, 0))
              d3format: ",d"
            - metric_name: share_placed
              verbose_name: Progress
              description: The share of the planned bricks that is laid.
              expression: sum(least(placed_bricks, planned_bricks)) / nullIf(sum(planned_bricks), 0)
              d3format: .0%
    columns:
      - name: wall_design_key
        description: Identifies the design.
        config: {meta: {superset: {verbose_name: Design}}}
      - name: segment_id
        description: Identifies the segment in its design.
        config: {meta: {superset: {verbose_name: Segment}}}
      - name: segment_name
        description: The segment's name.
      - name: planned_bricks
        description: How many bricks the segment takes.
      - name: placed_bricks
        description: How many of its bricks are laid. One that was reported twice counts once.
      - name: is_finished
        description: Whether at least the planned number of bricks is laid.
      - name: parents_finished
        description: Whether every segment that this one rests on is finished. True when there is none.

  - name: wall_design_errors
    description: One row per design that is not deleted and has no summary, with the reason.
    config:
      meta:
        superset:
          metrics:
            - {metric_name: designs, verbose_name: Designs, expression: count(*)}
    columns:
      - name: wall_design_key
        description: Identifies the design.
        config: {meta: {superset: {verbose_name: Design}}}
      - name: version
        description: The design's newest version, which is the one at fault.
        config: {meta: {superset: {verbose_name: Version}}}
      - name: is_valid
        description: True for a design whose only lack is that it has no segments.
      - name: error
        description: Why the design has no summary, naming the segment or brick.
        config: {meta: {superset: {verbose_name: Error}}}
