//! The kit as its users run it, against real engines and real dbt.

mod bundle;
mod completions;
mod deploy;
mod dev;
mod dev_session;
mod docker;
mod doctor;
mod engines;
mod front;
mod image;
mod manual;
mod new;
mod nix;
mod own_project;
mod packages;
mod python_cache;
mod scenarios;
mod sql_tests;
mod stand_ins;
mod start_up;
mod stored;
mod support;
mod terminal;
mod workflows;
mod xml_command;
