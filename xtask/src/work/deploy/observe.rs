//! What a node has, and which of it belongs to a deployment. Observing changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::trial;
use crate::work::bundle::sql_function::shape::{self, Recorded};
use crate::work::bundle::{helpers, module};
use crate::work::engine::registration::{Made, Owners};
use crate::work::node::build::{Binary, Build};
use crate::work::node::history::Deployment;
use crate::work::node::members::{self, Enrolled, Member};
use crate::work::node::{Contents, Home, Homes, Node};
use crate::work::remote::NoAnswer;

/// What a node is to serve.
pub struct Wanted {
    pub build: Build,
    pub is_rollback: bool,
    /// These say which deployment is meant.
    pub binaries: BTreeSet<String>,
    /// The ids of the run's nodes that share their SQL functions.
    pub members: BTreeSet<String>,
}

pub struct Observed {
    pub functions: Owners,
    /// Only where the node shares its SQL functions.
    pub member: Option<Member>,
    pub own: InHome,
    /// Only in a change of runtime: the home that the deployment leaves.
    pub left: Option<InHome>,
    /// By binary, for each `BINARY_build` that answers.
    pub answers: BTreeMap<String, String>,
    /// The wanted executables that are absent or damaged.
    pub lacking: Vec<String>,
}

/// A home, with the deployment's part of it.
pub struct InHome {
    pub home: Home,
    pub contents: Contents,
    pub deployment: Deployment,
    /// The binaries whose declarations this run may write or remove.
    pub binaries: BTreeSet<String>,
}

pub fn observe(node: &Node, homes: Homes, wanted: &Wanted) -> Result<Observed> {
    let read = |home| InHome::new(home, node.read_among(homes, home)?, wanted);
    let mut observed = Observed {
        own: read(homes.own)?,
        left: homes.left.map(read).transpose()?,
        lacking: node.lacks(homes.own, &wanted.build)?,
        functions: node.server.owners(&wanted.build.expected().functions)?,
        // Modules never served more than one node, so they are left as on a node that stands alone.
        member: node.member()?.filter(|_| homes.left.is_none()),
        answers: BTreeMap::new(),
    };
    if wanted.build.functions().any(|it| !it.schema.is_empty()) {
        for place in [&mut observed.own].into_iter().chain(&mut observed.left) {
            add_messages(node, place)?;
        }
    }
    let added = observed.functions.added();
    for binary in observed.live_home().binaries.clone() {
        let function = helpers::build(&binary);
        if !added.contains(&function) {
            continue;
        }
        match node.server.build_answer(&function) {
            Ok(hash) => _ = observed.answers.insert(binary, hash),
            Err(error) if error.is::<NoAnswer>() => return Err(error),
            // A build that cannot answer must not stand in the way of its repair.
            Err(_) => {}
        }
    }
    Ok(observed)
}

/// XML has no protobuf schemas, so for a binary that the history lacks they come from its executable.
fn add_messages(node: &Node, place: &mut InHome) -> Result<()> {
    for (name, binary) in &mut place.contents.installed {
        let is_unknown = place.home == Home::Files
            && place.binaries.contains(name)
            && place.deployment.recorded(binary).is_none();
        let Some(first) = binary.declarations.first().filter(|_| is_unknown) else {
            continue;
        };
        let described = node.disk()?.functions_of(&first.executable)?;
        for function in binary.declarations.iter_mut().map(|it| &mut it.function) {
            if let Some(own) = described.iter().find(|it| it.name == function.name) {
                (function.schema, function.asks_registry) = (own.schema.clone(), own.asks_registry);
            }
        }
    }
    Ok(())
}

pub fn homes_for(functions: &Owners, build: &Build) -> Homes {
    let own = Home::of(build);
    let left = changes_runtime(functions, build).then(|| own.other());
    Homes { own, left }
}

/// Whether the other runtime has names that this build needs. Only the server's functions count.
pub fn changes_runtime(functions: &Owners, build: &Build) -> bool {
    let is_loaded = |name: &String| functions.loaded.contains(name);
    if Home::of(build) == Home::Server {
        return build.functions().any(|it| is_loaded(&it.name));
    }
    let binaries = build.binary_names();
    let is_process = binaries.iter().any(|it| is_loaded(&helpers::build(it)));
    (functions.in_sql.keys())
        .filter(|name| is_in_module(functions, &helpers::in_module(name), &binaries))
        .any(|name| !is_process || is_loaded(name))
}

/// Whether this is a function in a module of one of these binaries.
pub fn is_in_module(functions: &Owners, name: &str, binaries: &BTreeSet<String>) -> bool {
    matches!(
        functions.in_sql.get(name),
        Some(Made::Wasm { module }) if binaries.iter().any(|it| module::is_of(module, it))
    )
}

impl Wanted {
    pub fn deploy(build: Build) -> Self {
        Self {
            binaries: build.binary_names(),
            build,
            is_rollback: false,
            members: BTreeSet::new(),
        }
    }

    pub fn rollback(build: Build, deployment: &Deployment) -> Self {
        Self {
            binaries: &deployment.binaries() | &build.binary_names(),
            build,
            is_rollback: true,
            members: BTreeSet::new(),
        }
    }
}

impl InHome {
    pub fn new(home: Home, contents: Contents, wanted: &Wanted) -> Result<Self> {
        let deployment = match contents.history.deployment(&wanted.binaries) {
            // As in `Node::read_among`.
            Err(_) if home == Home::Server && home != Home::of(&wanted.build) => {
                Deployment::default()
            }
            found => found?,
        };
        Ok(Self {
            binaries: &deployment.binaries() | &wanted.binaries,
            home,
            contents,
            deployment,
        })
    }

    pub fn installed(&self) -> impl Iterator<Item = &Binary> {
        (self.binaries.iter()).filter_map(|name| self.contents.installed.get(name))
    }

    pub fn trials(&self) -> impl Iterator<Item = &String> {
        (self.contents.installed.keys()).filter(|it| trial::is_file(it))
    }

    /// Neither the deployment's nor a trial's.
    pub fn others(&self) -> impl Iterator<Item = &Binary> {
        let all = self.contents.installed.values();
        all.filter(|it| !self.binaries.contains(&it.name) && !trial::is_file(&it.name))
    }
}

impl Observed {
    pub fn homes(&self) -> impl Iterator<Item = &InHome> {
        [&self.own].into_iter().chain(&self.left)
    }

    pub fn files(&self) -> Option<&InHome> {
        self.homes().find(|it| it.home == Home::Files)
    }

    pub fn live_home(&self) -> &InHome {
        self.left.as_ref().unwrap_or(&self.own)
    }

    /// The deployment's binaries, in either home.
    pub fn installed(&self) -> impl Iterator<Item = &Binary> {
        self.homes().flat_map(InHome::installed)
    }

    /// Those that the node may be serving, by the history of either home.
    pub fn recorded_builds(&self) -> impl Iterator<Item = &Build> {
        self.homes().flat_map(|it| it.deployment.live_builds())
    }

    /// What is installed, with the server's answers.
    pub fn live_build(&self) -> Build {
        let answering = |binary: &Binary| Binary {
            hash: self.answers.get(&binary.name).cloned(),
            ..binary.clone()
        };
        Build::found(self.live_home().installed().map(answering).collect())
    }

    /// The deployment as the history should have it, with what was changed by other means.
    pub fn deployment(&self, wanted: &Wanted) -> Deployment {
        if self.left.is_some() {
            return Deployment::default();
        }
        let (mut deployment, live) = (self.own.deployment.clone(), self.live_build());
        let added = self.functions.added();
        if live.functions().any(|it| added.contains(&it.name)) {
            deployment.catch_up_with(&live, &wanted.build);
        }
        deployment
    }

    /// The deployment's enrolments, of every node. None where functions are not shared.
    pub fn enrolled(&self) -> impl Iterator<Item = Enrolled<'_>> {
        let all = members::enrolled(&self.functions);
        all.filter(|it| self.member.is_some() && self.own.binaries.contains(it.binary))
    }

    /// Those of the nodes that the run leaves out.
    pub fn left_out(&self, wanted: &Wanted) -> impl Iterator<Item = Enrolled<'_>> {
        (self.enrolled()).filter(|it| !wanted.members.contains(it.id))
    }

    /// The shared functions that those nodes still need.
    pub fn served_elsewhere(&self, wanted: &Wanted) -> BTreeSet<String> {
        let left_out = self.left_out(wanted);
        left_out
            .flat_map(|it| it.enrolment.serves.into_keys())
            .collect()
    }

    /// The shapes that the nodes have on record, by name. None where functions are not shared.
    pub fn shapes(&self) -> BTreeMap<&str, Recorded<'_>> {
        let functions = (self.functions.in_sql.iter()).filter(|_| self.member.is_some());
        let shapes = functions.filter_map(|(name, made)| {
            let shape = name.strip_prefix(shape::PREFIX)?;
            Some((shape, Recorded::read(made.statement()?)?))
        });
        shapes.collect()
    }
}
