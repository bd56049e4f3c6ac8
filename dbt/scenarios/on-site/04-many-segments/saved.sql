-- 200 segments on the ground, with the ids 100 to 299. Encoded fields can be put end to end.
INSERT INTO rotunda.wall_designs (key, version, raw_value)
WITH {"@type": "wall.v1.Segment", "bond": "BOND_STACK", "path": [{}, {"x_mm": 2200}],
      "height_mm": 900, "joint_mm": 10, "brick_defs": ["waal"]} AS segment
SELECT 'many', 1, concat(
    {"@type": "wall.v1.WallDesign", "brick_defs": [{"name": "waal", "length_mm": 210, "width_mm": 100, "height_mm": 50}]},
    arrayStringConcat(arrayMap(id -> concat('\x1a', char(length(segment) + 5), segment, '\x0a\x03', toString(id)), range(100, 300)))
);
