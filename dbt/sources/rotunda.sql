CREATE DATABASE IF NOT EXISTS rotunda;

CREATE TABLE rotunda.wall_designs
(
    key String,
    version UInt64,
    deleted UInt8,
    raw_value String,
    replicated_at DateTime64(3) DEFAULT now64(3)
)
ENGINE = ReplacingMergeTree(version, deleted)
ORDER BY key;

CREATE TABLE rotunda.brick_placements
(
    wall_design_key String,
    segment_id String,
    brick_number UInt64,
    version UInt64 DEFAULT 1,
    deleted UInt8,
    placed_at DateTime64(3) DEFAULT now64(3)
)
ENGINE = ReplacingMergeTree(version, deleted)
ORDER BY (wall_design_key, segment_id, brick_number);
