mod bad_bytes;
mod cells;
mod google;
mod support;
mod values;
