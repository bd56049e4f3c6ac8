//! Projects that decode protobuf with no Rust, from `new` to a deploy.

mod add;
mod dev;
mod live;
mod maps;
mod new;
mod settings;
mod shipped;
mod shop;
mod topics;
mod writers;
