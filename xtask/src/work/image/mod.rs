//! A bundle as an image: by itself, for an init container, or as the files with which Docker adds it
//! to ClickHouse's image.
//!
//! The format's library would slow a first build of the kit, so it is behind the feature `every-command`.

#[cfg(feature = "every-command")]
mod archive;
pub mod dockerfile;
#[cfg(feature = "every-command")]
mod oci;

#[cfg(feature = "every-command")]
pub use oci::Writer;

#[cfg(not(feature = "every-command"))]
pub enum Writer {}

#[cfg(not(feature = "every-command"))]
impl Writer {
    pub fn new(_: &std::path::Path, _: Option<&str>) -> anyhow::Result<Self> {
        Err(crate::system::feature::MissingFeature::EveryCommand.into())
    }

    pub fn write(&self, _: &[super::bundle::Bundle], _: &[String]) -> anyhow::Result<String> {
        match *self {}
    }
}
