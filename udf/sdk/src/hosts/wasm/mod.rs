//! A function as an export of a module that ClickHouse runs inside itself, by its ABI `BUFFERED_V1`.

mod calls;
mod handle;
mod results;
mod server;

pub use calls::call;
pub use handle::Handle;
