version: 2

models:
  - name: wall_summary
    description: >
      One row per design, from its newest version, and none for a deleted, empty or invalid design.
      Each array has one element per segment, in the design's order. Every query calls the function.
    data_tests:
      - unique:
          arguments: {column_name: wall_design_key}
    columns: &summary_columns
      - name: wall_design_key
        description: Identifies the design.
      - name: segment_ids
        description: Each segment's id, unique in its design.
      - name: segment_names
        description: Each segment's name.
      - name: segment_bonds
        description: "Each segment's bond: `stretcher`, `stack`, `header`, `english` or `flemish`."
      - name: segment_courses
        description: How many whole courses fit in each segment.
      - name: segment_bricks
        description: How many bricks each segment takes. A cut brick counts as one.
      - name: segment_brick_defs
        description: The distinct kinds of brick that each segment lists.
      - name: segment_faces
        description: Each segment's boxes as a JSON array, one per leg of its path, in millimetres.
      - name: segment_parents
        description: The ids of the segments that each segment rests on.

  - name: wall_summary_live
    description: The rows of `wall_summary`, stored by a materialized view on each insert.
    columns: *summary_columns
    data_tests: &equal_to_the_view
      - clickhouse_udf.same_rows_as:
          arguments: {other: ref('wall_summary')}
          # It calls the function for every design, and holds only while nothing is inserted.
          config: {enabled: "{{ (target.name == 'test') | as_bool }}"}

  - name: wall_summary_periodic
    description: The rows of `wall_summary`, computed again every hour and by each dbt run.
    columns: *summary_columns
    data_tests: *equal_to_the_view

  - name: wall_summary_cached
    description: The rows of `wall_summary` as of the last dbt run, which computes only what changed.
    columns: *summary_columns
    data_tests: *equal_to_the_view
