INSERT INTO rotunda.brick_placements (wall_design_key, segment_id, brick_number, version)
SELECT 'garden', 'wall', number, 3 FROM numbers(150);
