//! `deploy`, `status` and `rollback`, on real engines.

mod basics;
mod builds;
mod checks;
mod cluster;
mod containers;
mod docs;
mod failures;
mod history;
mod kills;
mod load;
mod locks;
mod signatures;
mod transports;
