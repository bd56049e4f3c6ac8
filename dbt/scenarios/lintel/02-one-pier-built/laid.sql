INSERT INTO rotunda.brick_placements (wall_design_key, segment_id, brick_number)
SELECT 'door', segment_id, arrayJoin(range(bricks))
FROM values('segment_id String, bricks UInt64', ('footing', 140), ('left', 192), ('right', 192));
