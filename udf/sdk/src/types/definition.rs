//! What a `.proto` file says of a message or an enum. `clickhouse-udf-build` generates one for each.

/// Where a message is in its file, and in each message on the way down. Empty for the very first.
pub type Indexes = &'static [u32];

/// A message or an enum.
pub struct Definition {
    /// With its package.
    pub name: &'static str,
    /// Of the name, since the compiler compares text slowly.
    pub hash: u64,
    /// Its fields or its values, as the manifest has them.
    pub json: &'static str,
    /// The messages and enums of its fields.
    pub holds: &'static [&'static Definition],
    /// Those that Confluent's header may have for it. The first are written.
    pub indexes: &'static [Indexes],
    /// If those can also stand for another message, why `Confluent<T>` can't be an argument.
    pub ambiguity: Option<&'static str>,
    /// The messages that other indexes stand for.
    pub neighbours: &'static [(Indexes, &'static str)],
}

/// What comes before a message's bytes in a `String`.
#[derive(Clone, Copy)]
pub enum Framing {
    Bare,
    Confluent,
}
