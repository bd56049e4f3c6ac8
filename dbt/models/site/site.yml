version: 2

models:
  - name: next_bricks
    description: >
      For each segment whose parents are finished, its lowest-numbered bricks that are not laid: up to
      100, or as many as the variable `next_bricks_per_segment` says. A brick that was taken out is among them.
    config: &beside_the_other_models
      schema: staging
      materialized: view
      meta: {superset: {}}
    columns:
      - name: wall_design_key
        description: Identifies the design.
      - name: segment_id
        description: Identifies the segment in its design.
      - name: brick_number
        description: The brick's turn in its segment, from 0. Report it in `brick_placements` by this number.
      - name: course
        description: The brick's course, from 0 at the bottom.
      - name: face
        description: The leg of the segment's path that the brick is in, from 0.
      - name: brick_def
        description: The name of the kind of brick to take.
      - name: kind
        description: "How it lies: `stretcher`, `half` or `header`."
      - name: is_cut
        description: Whether it must be shortened to end with its face.
      - name: centre_mm
        description: The x, y and z of its centre.
      - name: size_mm
        description: Its size along the face, across it and up, after any cut.

  - name: control_point_faults
    description: One row per fault in the control points of each design's newest version. None for an invalid design.
    config: *beside_the_other_models
    columns:
      - name: wall_design_key
        description: Identifies the design.
      - name: version
        description: The design's newest version, which is the one at fault.
      - name: fault_number
        description: The fault's place in its design, from 1. Those of points come before those of segments.
      - name: fault
        description: "`bad_id`, `too_close`, `inside_wall`, `out_of_reach` or `too_many`."
      - name: id
        description: The control point at fault, or for `out_of_reach` the segment. Empty for `too_many`.
      - name: other
        description: The earlier point for `too_close`, the segment for `inside_wall`, and otherwise empty.
