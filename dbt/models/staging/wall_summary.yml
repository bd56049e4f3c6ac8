version: 2

models:
  - name: wall_summary
    description: >
      One row per design, from its newest version, and none for a deleted, empty or invalid design.
      Each array has one element per segment, in the design's order. Every query calls the function.
    columns:
      - name: wall_design_key
        description: Identifies the design.
        data_tests: [unique]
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
