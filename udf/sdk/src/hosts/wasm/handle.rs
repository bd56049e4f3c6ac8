//! Bytes that the server and the module hand to each other.

use std::mem::ManuallyDrop;

use super::server;

/// The server reads the first two fields.
#[repr(C)]
pub struct Handle {
    address: *mut u8,
    len: usize,
    capacity: usize,
}

impl Handle {
    /// For the server to fill.
    pub fn create(len: usize) -> Box<Self> {
        server::connect();
        let mut buffer = Self::of(Vec::with_capacity(len));
        buffer.len = len;
        buffer
    }

    pub(super) fn of(bytes: Vec<u8>) -> Box<Self> {
        let mut bytes = ManuallyDrop::new(bytes);
        Box::new(Self {
            address: bytes.as_mut_ptr(),
            len: bytes.len(),
            capacity: bytes.capacity(),
        })
    }

    /// Leaves it empty. The server must have filled one that it created.
    pub(super) fn take(&mut self) -> Vec<u8> {
        let (len, capacity) = (
            std::mem::take(&mut self.len),
            std::mem::take(&mut self.capacity),
        );
        // SAFETY: these are the parts of a Vec that nothing else owns, and its bytes are written. What
        // is left has no capacity, so it frees nothing.
        unsafe { Vec::from_raw_parts(self.address, len, capacity) }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.len = 0;
        self.take();
    }
}
