//! The kit as its users run it, against real engines and real dbt.

mod completions;
mod dev;
mod dev_session;
mod doctor;
mod front;
mod new;
mod own_project;
mod sql_tests;
mod stand_ins;
mod support;
mod terminal;
