//! The kit as its users run it, against real engines and real dbt.

mod dev;
mod dev_session;
mod front;
mod sql_tests;
mod stand_ins;
mod support;
