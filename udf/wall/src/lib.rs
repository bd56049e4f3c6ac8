//! Masonry wall designs.
