//! Rebuilds after a save, and swaps the new build in.

use std::time::Instant;

use anyhow::Result;

use super::sources::Sources;
use crate::commands::ui;
use crate::system::interrupt;
use crate::work::build::Binaries;
use crate::work::bundle::Bundle;
use crate::work::engine::Server;
use crate::work::project::Project;

pub struct Reloader<'a> {
    builder: Builder<'a>,
    serving: Bundle,
}

struct Builder<'a> {
    project: &'a Project,
    binary: &'a Binaries,
    target: Option<&'a str>,
    sources: Sources,
}

impl<'a> Reloader<'a> {
    /// Makes the first build.
    pub fn new(
        project: &'a Project,
        binary: &'a Binaries,
        target: Option<&'a str>,
    ) -> Result<Self> {
        let mut builder = Builder {
            project,
            binary,
            target,
            sources: Sources::new(project, binary),
        };
        let serving = builder.build()?;
        Ok(Self { builder, serving })
    }

    pub fn project(&self) -> &'a Project {
        self.builder.project
    }

    pub fn bundle(&self) -> &Bundle {
        &self.serving
    }

    /// If a file was saved: calls `starting`, rebuilds, and gives the lines that say how it went.
    pub fn refresh(&mut self, server: &Server, starting: impl FnOnce()) -> Option<String> {
        if !self.builder.sources.changed() {
            return None;
        }
        starting();
        let news = self.reload(server);
        interrupt::wait_if_interrupted();
        Some(news.unwrap_or_else(|error| {
            let hash = &self.serving.manifest().hash;
            let notice = ui::progress_line(format!("build {hash} keeps serving"));
            ui::error_line(&error) + &notice
        }))
    }

    fn reload(&mut self, server: &Server) -> Result<String> {
        let started = Instant::now();
        let bundle = self.builder.build()?;
        let (old, new) = (self.serving.manifest(), bundle.manifest());
        if new.hash == old.hash {
            return Ok(ui::progress_line(format!(
                "build {} is unchanged",
                old.hash
            )));
        }
        if let Err(error) = server.swap(&bundle) {
            server.swap(&self.serving)?;
            return Err(error);
        }
        let seconds = started.elapsed().as_secs_f64();
        let mut news = ui::progress_line(format!("serving build {} ({seconds:.1} s)", new.hash));
        for (mark, these, others) in [('-', old, new), ('+', new, old)] {
            for signature in these.functions.iter().map(|function| function.signature()) {
                if !others
                    .functions
                    .iter()
                    .any(|other| other.signature() == signature)
                {
                    news += &format!("  {mark} {signature}\n");
                }
            }
        }
        self.serving = bundle;
        Ok(news)
    }
}

impl Builder<'_> {
    fn build(&mut self) -> Result<Bundle> {
        let executables = self.binary.resolve(self.project, self.target)?;
        self.sources.follow_inputs_of(&executables);
        let built = Binaries {
            prebuilt: executables,
        };
        built.bundle(self.project, self.target)
    }
}
