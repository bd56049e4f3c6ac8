version: 2

sources:
  - name: rotunda
    description: The tables that the application owns. `sources/` has their definitions.
    tables:
      - name: wall_designs
        description: Every saved version of every design, until merges drop the old ones.
        columns:
          - name: key
            description: Identifies the design.
          - name: version
            description: Grows with each save. Of two rows with one version, the later insert wins.
          - name: deleted
            description: 1 when this version deletes the design.
          - name: raw_value
            description: A `wall.v1.WallDesign` as protobuf bytes.
          - name: replicated_at
            description: When the row reached ClickHouse.

      - name: brick_placements
        description: A row for each brick that was laid, or taken out again.
        columns:
          - name: wall_design_key
            description: The design that is being built.
          - name: segment_id
            description: The segment that the brick is part of.
          - name: brick_number
            description: The brick's turn in its segment, from 0, as `wall_bricks` numbers it.
          - name: version
            description: Grows each time the brick is laid or taken out.
          - name: deleted
            description: 1 when the brick was taken out.
          - name: placed_at
            description: When that happened.
