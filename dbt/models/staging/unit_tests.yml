version: 2

unit_tests:
  - name: a_stored_model_summarizes_the_newest_version
    model: wall_summary_cached
    given:
      - input: source('rotunda', 'wall_designs')
        format: sql
        # A stretcher-bond segment "garden", 2200 mm long and 620 mm high.
        rows: |
          with unhex('120d0a047761616c10d201186420321a1c0a0667617264656e18012200220308b02230ec04380a42047761616c') as garden
          select * from (
              select 'repaired' as key, 1 as version, 0 as deleted, 'not protobuf' as raw_value
              union all select 'repaired', 2, 0, garden
              union all select 'removed', 1, 0, garden
              union all select 'removed', 2, 1, garden
          )
    expect:
      rows:
        - {wall_design_key: repaired, segment_ids: "['garden']", segment_bricks: "[105]"}

  - name: a_segment_waits_for_all_of_its_parents
    model: segment_progress
    given:
      - input: ref('wall_segments')
        format: sql
        rows: |
          select 'door' as wall_design_key, '' as segment_name, toUInt64(1) as bricks, segment_id, parents
          from system.one
          array join
              ['left', 'right', 'lintel', 'cap'] as segment_id,
              [[], [], ['left', 'right'], ['left']] as parents
      - input: source('rotunda', 'brick_placements')
        rows:
          - {wall_design_key: door, segment_id: left, brick_number: 1, version: 1, deleted: 0}
    expect:
      rows:
        - {segment_id: left, placed_bricks: 1, parents_finished: true}
        - {segment_id: right, placed_bricks: 0, parents_finished: true}
        - {segment_id: lintel, placed_bricks: 0, parents_finished: false}
        - {segment_id: cap, placed_bricks: 0, parents_finished: true}
