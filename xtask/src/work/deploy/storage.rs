//! A node's builds and history, wherever they are: in its files, in the server's notes, or in both.

use std::collections::BTreeSet;

use anyhow::Result;

use super::disk::{Edit, Inspection, Origin};
use super::history::Deployment;
use super::node::{Node, Reach};
use super::note_lock::Holder;
use super::notes::{self, HISTORY, Notes};
use crate::work::bundle::manifest::xml_file_name;
use crate::work::bundle::{Runtime, module};

impl Node {
    /// Decides where this run looks. `coming` is the runtime of a build that it brings, and with no
    /// `binaries` any deployment may be meant.
    pub fn find_reach(&self, coming: Option<Runtime>, binaries: &BTreeSet<String>) -> Result<()> {
        let is_wasm = coming == Some(Runtime::Wasm);
        if is_wasm {
            self.server.ensure_runs_modules()?;
        }
        let notes = Notes::read(&self.server)?;
        let deployments = notes.history()?.unwrap_or_default().deployments;
        let mut known = BTreeSet::from_iter(deployments.iter().flat_map(|it| it.binaries()));
        known.extend(notes.declarations().map(|(binary, _)| binary.to_owned()));
        let is_noted = known
            .iter()
            .any(|it| binaries.is_empty() || binaries.contains(it));
        let is_meant =
            |it: &&Deployment| binaries.is_empty() || !it.binaries().is_disjoint(binaries);
        let mut current = deployments
            .iter()
            .filter(is_meant)
            .filter_map(Deployment::current);
        let files = match self.disk.origin {
            Origin::Given => true,
            Origin::Default if coming.is_some() => !is_wasm,
            Origin::Default => !is_noted || current.any(|build| !build.has_module()),
            Origin::Unknown => false,
        };
        let notes = is_wasm || is_noted || !files;
        self.reach.get_or_init(|| Reach { files, notes });
        Ok(())
    }

    pub fn inspect(&self) -> Result<Inspection> {
        let mut found = match self.reach().files {
            true => self.disk.inspect()?,
            false => Inspection::default(),
        };
        if self.reach().notes {
            let notes = Notes::read(&self.server)?;
            if let Some(history) = notes.history()? {
                found.history.merge(history);
            }
            // Where both are there, it is the SQL functions that answer.
            let config = notes
                .declarations()
                .map(|(binary, xml)| (xml_file_name(binary), xml.to_owned()));
            found.config.extend(config);
            found.begun.extend(notes.begun().map(str::to_owned));
            let holder = Holder::live(&self.server, &notes)?;
            found.locked_by = found.locked_by.or(holder.map(|it| it.owner));
        }
        Ok(found)
    }

    /// Those of these files, each with its SHA-256, that are absent or damaged.
    pub fn lacks(&self, executables: Vec<(String, &str)>) -> Result<Vec<String>> {
        let (mut modules, files): (Vec<_>, Vec<_>) = executables
            .into_iter()
            .partition(|it| module::is_file(&it.0));
        if !modules.is_empty() {
            let stored = self.server.modules()?;
            modules.retain(|(file, expected)| {
                let found = stored.iter().find(|it| it.name == module::name(file));
                found.is_none_or(|it| {
                    it.sha256
                        .as_deref()
                        .is_some_and(|sha256| sha256 != *expected)
                })
            });
        }
        let digests = self
            .disk
            .digests(&Vec::from_iter(files.iter().map(|it| it.0.clone())))?;
        let files =
            std::iter::zip(files, digests).filter(|(file, found)| found.as_deref() != Some(file.1));
        Ok(modules
            .into_iter()
            .chain(files.map(|it| it.0))
            .map(|it| it.0)
            .collect())
    }

    pub fn upload(&self, file: &str, content: &[u8], sha256: &str) -> Result<()> {
        match module::is_file(file) {
            true => self.server.replace_module(file, content),
            false => self.disk.upload(file, content, sha256),
        }
    }

    /// Makes each edit in the places that this run reaches.
    pub fn edit(&self, edits: &[Edit<'_>]) -> Result<()> {
        let (reach, server) = (self.reach(), &self.server);
        if !reach.notes {
            return self.disk.edit(edits);
        }
        let (mut on_disk, mut history_on_disk, mut empties_history) = (Vec::new(), None, false);
        for edit in edits {
            match *edit {
                Edit::RemoveExecutable(file) if module::is_file(file) => {
                    _ = server.remove_module(file)?
                }
                Edit::WriteHistory(history) => {
                    let (noted, rest) = history.split(reach.files);
                    empties_history = noted.deployments.is_empty() && noted.executables.is_empty();
                    if !empties_history {
                        notes::write(server, HISTORY, &noted.to_json()?)?;
                    }
                    history_on_disk = Some(rest);
                }
                Edit::RemoveMark(binary) => {
                    notes::remove(server, &notes::mark(binary))?;
                    on_disk.push(*edit);
                }
                _ => {
                    empties_history |= matches!(edit, Edit::RemoveHistory);
                    on_disk.push(*edit);
                }
            }
        }
        on_disk.extend(history_on_disk.as_ref().map(Edit::WriteHistory));
        if reach.files {
            self.disk.edit(&on_disk)?;
        }
        // Last, so that a deployment which moves between the two places is never in neither.
        match empties_history {
            true => notes::remove(server, HISTORY),
            false => Ok(()),
        }
    }
}
