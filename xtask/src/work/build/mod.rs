//! Gets the function binaries: given, built from source, or found on `PATH`.

mod cargo;
mod cross;
mod rustc;
pub mod wasm;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

pub use cargo::Cargo;
pub use cross::{Cross, linux_target};
pub use rustc::Rustc;

use crate::system::notice;
use crate::work::bundle::{Bundle, Runtime, WASM_TARGET};
use crate::work::project::Project;

pub struct Binaries {
    /// With none, the project's are built.
    pub prebuilt: Vec<PathBuf>,
    /// With none, that of the prebuilt files, or else the project's.
    pub runtime: Option<Runtime>,
}

impl Binaries {
    #[must_use]
    pub fn on(self, runtime: Option<Runtime>) -> Self {
        Self { runtime, ..self }
    }

    /// The bundle for `target`, or for this machine. A module runs on any.
    pub fn bundle(&self, project: &Project, target: Option<&str>) -> Result<Bundle> {
        let bundle = Bundle::new(&self.resolve(project, target)?)?;
        self.ensure_runtime_of(&bundle)?;
        if let (Some(target), Runtime::Process) = (target, bundle.manifest().runtime()) {
            bundle.manifest().ensure_runs_on(target)?;
        }
        Ok(bundle)
    }

    pub fn ensure_runtime_of(&self, bundle: &Bundle) -> Result<()> {
        let found = bundle.manifest().runtime();
        let wanted = self.runtime.unwrap_or(found);
        ensure!(
            found == wanted,
            "the build is for the runtime {found}, not for {wanted}"
        );
        Ok(())
    }

    /// A bundle for each of two processors. Prebuilt binaries may be given in any order.
    pub fn linux_bundles(&self, project: &Project, processors: [&str; 2]) -> Result<[Bundle; 2]> {
        let bundle = |processor: &str| {
            let target = linux_target(processor);
            let mut prebuilt = Vec::new();
            for path in &self.prebuilt {
                let alone = Bundle::new(std::slice::from_ref(path))?;
                if alone.manifest().target.starts_with(processor) {
                    prebuilt.push(path.clone());
                }
            }
            ensure!(
                self.prebuilt.is_empty() || !prebuilt.is_empty(),
                "no --prebuilt binary is for {processor}: pass one for each processor"
            );
            let runtime = Some(Runtime::Process);
            Self { prebuilt, runtime }.bundle(project, Some(&target))
        };
        Ok([bundle(processors[0])?, bundle(processors[1])?])
    }

    /// The files that `bundle` reads.
    pub fn resolve(&self, project: &Project, target: Option<&str>) -> Result<Vec<PathBuf>> {
        if !self.prebuilt.is_empty() {
            return Ok(self.prebuilt.clone());
        }
        let target = match self.runtime.unwrap_or(project.settings.runtime) {
            Runtime::Wasm => Some(WASM_TARGET),
            Runtime::Process => target,
        };
        match Cargo::find() {
            Some(cargo) => cargo.build(project, &project.binaries()?, target),
            None => names(project)?.iter().map(|name| on_path(name)).collect(),
        }
    }
}

/// Named binaries need no source tree.
fn names(project: &Project) -> Result<Vec<String>> {
    match &project.settings.binaries {
        Some(names) => Ok(names.clone()),
        None => Ok(project
            .binaries()?
            .into_iter()
            .map(|binary| binary.name)
            .collect()),
    }
}

fn on_path(name: &str) -> Result<PathBuf> {
    let path = which::which(name).ok().with_context(|| {
        format!("neither cargo nor {name} is on PATH: install Rust, or pass --prebuilt PATH")
    })?;
    notice::progress(format!(
        "using {}, since cargo is not on PATH",
        path.display()
    ));
    Ok(path)
}
