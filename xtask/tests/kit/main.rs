//! The kit as its users run it, against real engines and real dbt.

mod front;
mod stand_ins;
mod support;
