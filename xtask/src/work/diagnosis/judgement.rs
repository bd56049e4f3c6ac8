//! From what a server says to the causes.

use anyhow::{Error, Result};

use super::causes::{Cause, Finding};
use super::facts::{Declared, Facts};
use super::replica::Replica;
use crate::work::bundle::sql_function::{self, SqlFunction, shape};
use crate::work::bundle::{BinaryEntry, Bundle, Declaration, Host, Part, Runtime, Wire};
use crate::work::sql;
use crate::work::sql::code::Code;

const NAMES_SHOWN: usize = 4;
const USUAL_MAX_QUERY_SIZE: usize = 256_000;

type Suspicion = (String, &'static [Cause]);

/// The bundle that the server runs, or else the one that it could.
pub fn meant<'a>(facts: &Facts, bundles: &'a [Bundle]) -> &'a Bundle {
    let answers = |binary: &BinaryEntry| matches!(facts.answers.get(&binary.build_function()), Some(Ok(hash)) if *hash == binary.hash);
    (bundles
        .iter()
        .find(|it| it.manifest().binaries.iter().all(answers)))
    .or_else(|| bundles.iter().find(|it| suits(it, facts)))
    .unwrap_or(&bundles[0])
}

fn suits(bundle: &Bundle, facts: &Facts) -> bool {
    let manifest = bundle.manifest();
    manifest.runtime() == Runtime::Wasm || manifest.ensure_runs_on(&facts.platform).is_ok()
}

/// None if the server runs `bundle`, which is one of `all`.
pub fn findings(
    replica: &Replica,
    facts: &Facts,
    bundle: &Bundle,
    all: &[Bundle],
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for part in bundle.parts() {
        let binary = Binary {
            facts,
            part,
            bundle,
            all,
        };
        // What stops a binary from answering comes first, since the rest follows from it.
        let mut found = Vec::from_iter(binary.why_it_does_not_answer());
        if found.is_empty() {
            found.extend(match binary.faults_in_xml() {
                None => binary.edited_types(replica)?,
                fault => fault,
            });
            found.extend(binary.faults_in_sql(replica)?);
            found.extend(binary.failures_to_start(replica)?);
        }
        let explain = |(symptom, causes)| Finding::new(&part.entry, symptom, causes);
        findings.extend(found.into_iter().map(explain));
    }
    Ok(findings)
}

struct Binary<'a> {
    facts: &'a Facts,
    part: &'a Part,
    bundle: &'a Bundle,
    all: &'a [Bundle],
}

impl Binary<'_> {
    fn why_it_does_not_answer(&self) -> Option<Suspicion> {
        let (entry, facts) = (&self.part.entry, self.facts);
        let function = entry.build_function();
        let answer = facts.answers.get(&function);
        if matches!(answer, Some(Ok(hash)) if *hash == entry.hash) {
            return None;
        }
        if !suits(self.bundle, facts) {
            let (target, platform) = (&self.bundle.manifest().target, &facts.platform);
            let symptom = format!("the bundle is for {target}, and the server runs on {platform}");
            return Some((symptom, &[Cause::WrongProcessor]));
        }
        Some(match answer {
            Some(Ok(hash)) => self.refusal().unwrap_or_else(|| {
                let symptom = format!("{function}(0) gives {hash:?}, and not {:?}", entry.hash);
                (symptom, &[Cause::AnotherBuild])
            }),
            Some(Err(error)) => (
                format!("{function}(0) fails: {}", one_line(error)),
                self.causes_of_failure(error),
            ),
            None if entry.is_module() => (
                format!("{function} does not exist"),
                match facts.runs_modules && Wire::for_server(&facts.version) == Wire::Fast {
                    true => &[Cause::SqlFunctionMissing],
                    false => &[Cause::ModulesOff],
                },
            ),
            None => return self.faults_in_xml(),
        })
    }

    fn causes_of_failure(&self, error: &Error) -> &'static [Cause] {
        let entry = &self.part.entry;
        if entry.is_module() || Code::UnknownFunction.matches(error) {
            return &[Cause::SqlFunctionMissing];
        }
        let declared = self.declared(&entry.build_function());
        let says = |text: &str| error.to_string().contains(text);
        if let Some(file) = declared
            .map(Declared::executable)
            .filter(|it| *it != entry.file_name())
        {
            let mut binaries = self.all.iter().flat_map(|it| &it.manifest().binaries);
            return match binaries.any(|it| it.file_name() == file) {
                true => &[Cause::WrongProcessor],
                false => &[Cause::AnotherBuild],
            };
        }
        // The server has one code for all of these. `BINARY_build` quotes no data, so its text is safe to go by.
        if says("does not exist inside user scripts folder") {
            match says(&entry.file_name()) {
                true => &[Cause::FileMissing],
                false => &[Cause::AnotherBuild],
            }
        } else if says("is not executable inside user scripts folder") {
            &[Cause::FileNotExecutable]
        } else if Code::UnknownFormat.matches(error)
            || says("its XML is for ClickHouse")
            || says("with the format Native")
            || declared.is_some_and(|it| !self.is_usable(&it.format))
        {
            &[Cause::WrongWire]
        } else {
            &[Cause::WrongProcessor, Cause::CannotRun]
        }
    }

    fn faults_in_xml(&self) -> Option<Suspicion> {
        if self.part.entry.is_module() {
            return None;
        }
        if let Some(refusal) = self.refusal() {
            return Some(refusal);
        }
        let missing = self.names_where(|it| !self.facts.loaded.contains(&it.function.name));
        if missing.len() == self.part.declarations.len() {
            let symptom = format!("no function of {} is loaded", self.part.entry.name);
            return Some((symptom, &[Cause::XmlNotMatched, Cause::XmlRefused]));
        }
        if !missing.is_empty() {
            return Some((
                format!("not loaded: {}", listed(&missing)),
                match self.facts.declared {
                    Some(_) => &[Cause::XmlOfAnotherBuild],
                    None => &[Cause::XmlRefused, Cause::XmlOfAnotherBuild],
                },
            ));
        }
        let declared = |it: &Declaration| self.declared(&it.function.name);
        let on_another_wire =
            self.names_where(|it| declared(it).is_some_and(|it| !self.is_usable(&it.format)));
        if !on_another_wire.is_empty() {
            let symptom = format!(
                "declared in a format that can't be used: {}",
                listed(&on_another_wire)
            );
            return Some((symptom, &[Cause::WrongWire]));
        }
        let different =
            self.names_where(|ours| declared(ours).is_some_and(|theirs| !is_same(ours, theirs)));
        (!different.is_empty()).then(|| {
            let symptom = format!(
                "declared with another executable or other types: {}",
                listed(&different)
            );
            (symptom, &[Cause::XmlOfAnotherBuild][..])
        })
    }

    /// A worker's checksum is of the types that the kit wrote, so it misses those that were edited.
    fn edited_types(&self, replica: &Replica) -> Result<Option<Suspicion>> {
        let mut edited = Vec::new();
        for function in self.part.declarations.iter().map(|it| &it.function) {
            let Some(declared) = self.declared(&function.name) else {
                continue;
            };
            let ours = function.arguments.iter().map(|it| &it.type_name);
            let ours = Vec::from_iter(ours.chain([&function.return_type]));
            let mut is_same = ours.len() == declared.types.len();
            for (ours, theirs) in std::iter::zip(ours, &declared.types) {
                is_same = is_same && (ours == theirs || is_same_type(replica, ours, theirs)?);
            }
            if !is_same {
                edited.push(&function.name);
            }
        }
        Ok((!edited.is_empty()).then(|| {
            let symptom = format!("declared with other types: {}", listed(&edited));
            (symptom, &[Cause::XmlOfAnotherBuild][..])
        }))
    }

    fn refusal(&self) -> Option<Suspicion> {
        let refused = self.names_where(|it| {
            self.declared(&it.function.name)
                .is_some_and(|it| !it.error.is_empty())
        });
        let reason = one_line(&self.declared(refused.first()?)?.error);
        Some((
            format!("not loaded: {}: {reason}", listed(&refused)),
            &[Cause::XmlRefused],
        ))
    }

    fn faults_in_sql(&self, replica: &Replica) -> Result<Option<Suspicion>> {
        let (functions, in_sql) = (
            sql_function::of(&self.part.declarations),
            &self.facts.in_sql,
        );
        let hidden = self.names_where(|it| in_sql.contains_key(&it.function.name));
        if !hidden.is_empty() && !self.part.entry.is_module() {
            let symptom = format!("these are also SQL functions: {}", listed(&hidden));
            return Ok(Some((symptom, &[Cause::HiddenBySqlFunction])));
        }
        let names = functions.iter().map(|it| it.name.as_str());
        let missing = Vec::from_iter(names.filter(|name| !in_sql.contains_key(*name)));
        if !missing.is_empty() {
            let symptom = format!("these SQL functions do not exist: {}", listed(&missing));
            return Ok(Some((symptom, &[Cause::SqlFunctionMissing])));
        }
        let mut different = self.defined_otherwise(replica, &functions)?;
        if !different.is_empty() && replica.server.shares_functions()? {
            // Another server's kit may have written them, which does no harm while their shape is ours.
            for shape in shape::of(&self.part.declarations) {
                let record = in_sql.get(&shape::record_name(&shape.name));
                let recorded = record.and_then(|it| shape::Recorded::read(it));
                if recorded.is_some_and(|it| it.digest == shape.digest) {
                    different.retain(|name| {
                        shape.functions.iter().all(|it| it.name != *name)
                            || !sql_function::seems_generated(&in_sql[name])
                    });
                }
            }
        }
        Ok((!different.is_empty()).then(|| {
            let symptom = format!(
                "these SQL functions have another definition: {}",
                listed(&different)
            );
            (symptom, &[Cause::SqlFunctionDiffers][..])
        }))
    }

    /// A server keeps a statement in its own spelling, so it is asked to spell both.
    fn defined_otherwise(
        &self,
        replica: &Replica,
        functions: &[SqlFunction],
    ) -> Result<Vec<String>> {
        let mut different = Vec::new();
        // A function in a module has none of its own, and the module has answered with its hash.
        for function in functions
            .iter()
            .filter(|it| it.definition.starts_with("AS "))
        {
            let ours = format!(
                "CREATE FUNCTION {} {}",
                sql::identifier(&function.name),
                function.definition
            );
            let [ours, theirs] =
                [&ours, &self.facts.in_sql[&function.name]].map(|it| sql::string(it));
            let query =
                format!("SELECT formatQuerySingleLine({ours}) = formatQuerySingleLine({theirs})");
            // A user with `readonly = 1` may send no setting.
            let client = match query.len() < USUAL_MAX_QUERY_SIZE {
                true => replica.server.client.clone(),
                false => (replica.server.client).with("max_query_size", query.len() + 1024),
            };
            if client.text(&query)? != "1" {
                different.push(function.name.clone());
            }
        }
        Ok(different)
    }

    fn failures_to_start(&self, replica: &Replica) -> Result<Vec<Suspicion>> {
        let mut failures = Vec::new();
        for declaration in &self.part.declarations {
            let Some(call) = declaration.self_check_call() else {
                continue;
            };
            match self.facts.call(replica, &call)? {
                Err(error) if !Code::UnknownFunction.matches(&error) => failures.push((
                    format!(
                        "{} cannot start: {}",
                        declaration.function.name,
                        one_line(&error)
                    ),
                    // The server has one code for whatever a worker says, and these are the SDK's words.
                    match error.to_string().contains("the server's environment lacks") {
                        true => &[Cause::VariableMissing][..],
                        false => &[Cause::StateFails],
                    },
                )),
                // A helper that isn't loaded has been reported.
                _ => {}
            }
        }
        Ok(failures)
    }

    fn declared(&self, function: &str) -> Option<&Declared> {
        self.facts.declared.as_ref()?.get(function)
    }

    fn is_usable(&self, format: &str) -> bool {
        let wires = [Wire::Portable, Wire::for_server(&self.facts.version)];
        self.part.entry.host == Host::NativeWorker || wires.iter().any(|it| it.format() == format)
    }

    fn names_where(&self, condition: impl Fn(&Declaration) -> bool) -> Vec<&str> {
        let declarations = self.part.declarations.iter().filter(|it| condition(it));
        declarations.map(|it| it.function.name.as_str()).collect()
    }
}

/// A server has its own spelling of a type.
fn is_same_type(replica: &Replica, ours: &str, theirs: &str) -> Result<bool> {
    let [ours, theirs] = [ours, theirs].map(sql::string);
    let query = format!(
        "SELECT toTypeName(defaultValueOfTypeName({ours})) = toTypeName(defaultValueOfTypeName({theirs}))"
    );
    Ok(replica.server.client.text(&query)? == "1")
}

/// By its executable, its name there, and the checksum of its types. The wire may be either.
fn is_same(ours: &Declaration, theirs: &Declared) -> bool {
    let arguments = ours.run_arguments();
    let words = arguments
        .split(' ')
        .take_while(|it| !["--wire", "--parameter"].contains(it));
    let mut pairs = words.zip(theirs.command.split(' ').skip(2));
    theirs.executable() == ours.executable && pairs.all(|(ours, theirs)| ours == theirs)
}

fn listed(names: &[impl AsRef<str>]) -> String {
    let shown = Vec::from_iter(names.iter().take(NAMES_SHOWN).map(AsRef::as_ref)).join(", ");
    match names.len().saturating_sub(NAMES_SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The server's reason, without what it repeats of the command and the query.
fn one_line(error: &impl ToString) -> String {
    let text = error.to_string();
    let reason = text.rsplit("DB::Exception: ").next().unwrap_or_default();
    let reason = reason.trim_start_matches("Executable generates stderr: ");
    let ends = ["\n", ": In scope ", ": While ", " (version "];
    let end = ends.iter().filter_map(|it| reason.find(it)).min();
    reason[..end.unwrap_or(reason.len())].to_owned()
}
