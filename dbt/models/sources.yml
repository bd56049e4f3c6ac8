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
