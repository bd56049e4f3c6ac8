-- The tables that the application owns. Tests create them; in production they are there already.
CREATE DATABASE IF NOT EXISTS shop;

CREATE TABLE shop.orders (id String, raw_value String) ENGINE = MergeTree ORDER BY id;
