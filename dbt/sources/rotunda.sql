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
