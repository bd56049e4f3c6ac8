//! A build as a node knows it. The history stores these.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::work::bundle::sql_function::{self, SqlFunction};
use crate::work::bundle::{Bundle, Declaration, Function, Host, Part, Wire, helpers, sha256, xml};
use crate::work::remote::Expected;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub hash: String,
    /// In UTC. Both are absent for a build that was installed by other means.
    pub deployed_at: Option<String>,
    pub deployed_by: Option<String>,
    /// The build that this one replaced, to which a rollback returns.
    pub previous: Option<String>,
    /// Of the SQL functions that it was given, since another kit may write others for the same build.
    pub sql_sha256: Option<String>,
    pub binaries: Vec<Binary>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub name: String,
    /// What `BINARY_build` answers, where there is such a function.
    pub hash: Option<String>,
    /// Absent where the executable is not the kit's.
    pub sha256: Option<String>,
    #[serde(default)]
    pub declarations: Vec<Declaration>,
    /// Kept word for word, since it may say more than declarations can. Only files have any.
    #[serde(rename = "xml", skip_serializing_if = "Option::is_none")]
    pub xml_by_hand: Option<String>,
}

impl Build {
    pub fn of(bundle: &Bundle) -> Self {
        Self {
            hash: bundle.manifest().hash.clone(),
            binaries: bundle.parts().iter().map(Binary::of).collect(),
            ..Self::default()
        }
    }

    /// What was found on a node, named for its XML.
    pub fn found(binaries: Vec<Binary>) -> Self {
        let xml = String::from_iter(binaries.iter().map(Binary::xml));
        Self {
            hash: sha256(xml.as_bytes())[..16].to_owned(),
            binaries,
            ..Self::default()
        }
    }

    /// As a server whose best wire is this one gets it.
    pub fn on_wire(mut self, wire: Wire) -> Self {
        for binary in &mut self.binaries {
            // What was installed by hand stays as it is, where the server can run that.
            if binary.sha256.is_some() || wire != Wire::Fast {
                *binary = binary.on_wire(wire);
            }
        }
        self
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.binaries.iter().flat_map(|it| &it.declarations)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.declarations().map(|it| &it.function)
    }

    pub fn sql_functions(&self) -> Vec<SqlFunction> {
        sql_function::of(self.declarations())
    }

    /// `None` if it has no SQL function.
    pub fn sql_digest(&self) -> Option<String> {
        let statements = String::from_iter(self.sql_functions().iter().map(SqlFunction::create));
        (!statements.is_empty()).then(|| sha256(statements.as_bytes()))
    }

    pub fn declares(&self, function: &str) -> bool {
        self.binaries.iter().any(|it| it.declares(function))
    }

    pub fn uses(&self, host: Host) -> bool {
        self.declarations().any(|it| it.host == host)
    }

    /// Its binary that declares the same as this one, on any wire.
    pub fn matching(&self, found: &Binary) -> Option<&Binary> {
        let portable = |binary: &Binary| binary.on_wire(Wire::Portable).xml();
        (self.binaries.iter()).find(|it| it.name == found.name && portable(it) == portable(found))
    }

    pub fn binary_names(&self) -> BTreeSet<String> {
        self.binaries.iter().map(|it| it.name.clone()).collect()
    }

    /// Those that the kit uploads, each with its SHA-256.
    pub fn executables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.binaries.iter().filter_map(|binary| {
            let file = &binary.declarations.first()?.executable;
            Some((file.as_str(), binary.sha256.as_deref()?))
        })
    }

    pub fn expected(&self) -> Expected {
        let executable = self.declarations().filter(|it| it.host != Host::Module);
        let executable = executable.map(|it| it.function.name.clone());
        let in_sql = self.sql_functions().into_iter().map(|it| it.name);
        let answer = |binary: &Binary| {
            // A trial has it under another name.
            let (name, mut declared) = (helpers::build(&binary.name), binary.declarations.iter());
            let declared = declared.find(|it| it.name_in_executable() == name);
            Some((declared?.function.name.clone(), binary.hash.clone()?))
        };
        Expected {
            functions: executable.chain(in_sql).collect(),
            answers: self.binaries.iter().filter_map(answer).collect(),
        }
    }
}

impl Binary {
    fn of(part: &Part) -> Self {
        let mut declarations = part.declarations.clone();
        for declaration in &mut declarations {
            declaration.function.docs.clear();
        }
        Self {
            name: part.entry.name.clone(),
            hash: Some(part.entry.hash.clone()),
            sha256: Some(part.entry.sha256.clone()),
            declarations,
            xml_by_hand: None,
        }
    }

    /// As ClickHouse sees it: a malformed file declares nothing.
    pub fn from_xml(name: &str, text: &str) -> Self {
        let declarations = xml::read(name, text).unwrap_or_default();
        Self {
            name: name.to_owned(),
            xml_by_hand: (!xml::is_generated(text, &declarations)).then(|| text.to_owned()),
            declarations,
            ..Self::default()
        }
    }

    pub fn xml(&self) -> String {
        let generated = || xml::render(&self.declarations).expect("any text can stand in XML");
        self.xml_by_hand.clone().unwrap_or_else(generated)
    }

    pub fn declares(&self, function: &str) -> bool {
        (self.declarations.iter()).any(|it| it.function.name == function)
    }

    /// Whether it needs this executable. A command that was written by hand may have it in any word.
    pub fn runs(&self, executable: &str) -> bool {
        let is_separator = |it: char| !it.is_alphanumeric() && !"_-.".contains(it);
        let mut words = self
            .xml_by_hand
            .iter()
            .flat_map(|it| it.split(is_separator));
        self.declarations
            .iter()
            .any(|it| it.executable == executable)
            || words.any(|word| word == executable)
    }

    fn on_wire(&self, wire: Wire) -> Self {
        let mut binary = self.clone();
        if binary.xml_by_hand.is_none() {
            (binary.declarations.iter_mut()).for_each(|it| it.host = it.host.on_wire(wire));
        }
        binary
    }
}
