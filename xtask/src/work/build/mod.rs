//! Gets the function binaries: given, built from source, or found on `PATH`.

mod cargo;
mod cross;
pub mod decoder;
pub mod installer;
mod ready_made;
mod rustc;
pub mod wasm;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use cargo::Cargo;
pub use cross::{Cross, linux_target};
pub use rustc::Rustc;

use crate::system::notice;
use crate::work;
use crate::work::bundle::executable::Executable;
use crate::work::bundle::{Bundle, Runtime, WASM_TARGET, linux_processor};
use crate::work::project::Project;

const NO_DECODER_AS_WASM: &str = "a decoder runs only as a process. For WASM, make its functions \
    from Rust: `new --rust --proto PATH --message NAME` writes such a project";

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
        self.bundle_with(&self.resolve(project, target)?, project, target)
    }

    /// The same, from the files that `resolve` gave.
    pub fn bundle_with(
        &self,
        files: &[PathBuf],
        project: &Project,
        target: Option<&str>,
    ) -> Result<Bundle> {
        let executables = files.iter().map(|path| Executable::read(path));
        let mut executables = executables.collect::<Result<Vec<_>>>()?;
        executables.extend(decoder_beside(&executables, project, target)?);
        let bundle = Bundle::of(executables)?;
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

    /// A bundle for each of one or two targets, or one module for them all. With no target, those of
    /// the prebuilt binaries, which may come in any order, or else this machine's.
    pub fn bundles(&self, project: &Project, targets: &[String]) -> Result<Vec<Bundle>> {
        let mut prebuilt = Vec::new();
        for path in &self.prebuilt {
            prebuilt.push((Executable::read(path)?.target, path));
        }
        let mut targets = Vec::from_iter(targets);
        if targets.is_empty() {
            let linux = prebuilt.iter().map(|(target, _)| target);
            let by_processor = linux.filter_map(|it| Some((linux_processor(it).ok()?, it)));
            targets.extend(BTreeMap::from_iter(by_processor).into_values());
        }
        let (first, second) = match targets[..] {
            [] | [_] => {
                return Ok(vec![
                    self.bundle(project, targets.first().map(|it| it.as_str()))?,
                ]);
            }
            [first, second] if linux_processor(first)? != linux_processor(second)? => {
                (first, second)
            }
            _ => bail!("--target names a processor twice: give one for x86_64 and one for aarch64"),
        };
        let bundle_for = |target: &str| {
            let processor = linux_processor(target)?;
            // What is for neither processor stays in, to be refused.
            let others = |its: &str| linux_processor(its).is_ok_and(|it| it != processor);
            let own = prebuilt.iter().filter(|(its, _)| !others(its));
            let own = Self {
                prebuilt: own.map(|(_, path)| path.to_path_buf()).collect(),
                runtime: self.runtime,
            };
            ensure!(
                prebuilt.is_empty() || !own.prebuilt.is_empty(),
                "no --prebuilt binary is for {}: pass one for each processor",
                target.split('-').next().unwrap_or(target)
            );
            own.bundle(project, Some(target))
        };
        let first = bundle_for(first)?;
        if first.manifest().runtime() == Runtime::Wasm {
            return Ok(vec![first]);
        }
        let second = bundle_for(second)?;
        first.ensure_same_functions(&second)?;
        Ok(vec![first, second])
    }

    /// The files that `bundle` reads. A decoder is none of them.
    pub fn resolve(&self, project: &Project, target: Option<&str>) -> Result<Vec<PathBuf>> {
        if !self.prebuilt.is_empty() {
            return Ok(self.prebuilt.clone());
        }
        let target = match self.runtime.unwrap_or(project.settings.runtime) {
            Runtime::Wasm if !project.settings.decoders.is_empty() => bail!(NO_DECODER_AS_WASM),
            Runtime::Wasm => Some(WASM_TARGET),
            Runtime::Process => target,
        };
        if project.has_only_decoders()? {
            return Ok(Vec::new());
        }
        match Cargo::find() {
            Some(cargo) => cargo.build(project, &project.binaries()?, target),
            None => {
                let (mut names, decoder) = (project.binary_names()?, project.decoder_name()?);
                names.retain(|name| Some(name) != decoder.as_ref());
                names.iter().map(|name| on_path(name)).collect()
            }
        }
    }
}

/// The project's decoder, for the platform of its other binaries. `None` if it has none, or if that is among them.
fn decoder_beside(
    others: &[Executable],
    project: &Project,
    target: Option<&str>,
) -> Result<Option<Executable>> {
    let name = project.decoder_name()?;
    if (others.iter()).any(|it| Some(&it.description.binary) == name.as_ref()) {
        return Ok(None);
    }
    let Some(plan) = work::decoder::plan(project)? else {
        return Ok(None);
    };
    let target = target.or(others.first().map(|it| it.target.as_str()));
    ensure!(target != Some(WASM_TARGET), NO_DECODER_AS_WASM);
    work::decoder::name_fields_left_as_bytes(&plan);
    work::decoder::warn_of_ambiguity(&plan, project);
    let bytes = work::decoder::assemble(decoder::executable(target)?, &plan)?;
    Executable::new(bytes, Path::new("the decoder")).map(Some)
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
