//! `cargo xtask` compiles the kit without its features, so code can find itself without one.

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("this kit was compiled without its feature `{}`", self.name())]
pub enum MissingFeature {
    #[cfg_attr(feature = "docker", expect(dead_code))]
    Docker,
    #[cfg_attr(feature = "every-command", expect(dead_code))]
    EveryCommand,
}

impl MissingFeature {
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::EveryCommand => "every-command",
        }
    }
}
