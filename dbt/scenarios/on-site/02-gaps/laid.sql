INSERT INTO rotunda.brick_placements (wall_design_key, segment_id, brick_number)
SELECT 'garden', 'wall', number FROM numbers(20) WHERE number NOT IN (0, 11, 12);
