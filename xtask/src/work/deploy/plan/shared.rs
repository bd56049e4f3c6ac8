//! The steps for SQL functions that nodes share through Keeper, where one statement changes them on all.
//!
//! A function is made only once every node can serve it. One whose shape stays suits both builds, so
//! it answers throughout. One whose shape changes could give wrong results with either the old
//! executable or the new, so it is withdrawn before the first node switches.

use std::collections::{BTreeMap, BTreeSet};

use super::step::Step;
use super::switch::{to_create, to_drop};
use crate::work::bundle::sql_function;
use crate::work::bundle::sql_function::shape::{self, Shape};
use crate::work::deploy::observe::{Observed, Wanted};
use crate::work::deploy::ownership::own_sql_functions;
use crate::work::deploy::trial;
use crate::work::node::members::{Enrolled, Member};

pub struct Shared<'a> {
    observed: &'a Observed,
    wanted: &'a Wanted,
    member: &'a Member,
    /// The wanted build's.
    shapes: Vec<Shape>,
    /// The digest of what each name is now, where that is known.
    present: BTreeMap<String, String>,
    /// This node's enrolments for the deployment.
    own: Vec<Enrolled<'a>>,
    /// Those of each node that the run leaves out, by its id.
    left_out: BTreeMap<&'a str, Vec<Enrolled<'a>>>,
}

impl<'a> Shared<'a> {
    /// `None` for a node that has its functions to itself.
    pub fn of(observed: &'a Observed, wanted: &'a Wanted) -> Option<Self> {
        let member = observed.member.as_ref()?;
        // A function with no record is taken to suit what the node runs.
        let live = shape::of(observed.live_build().declarations()).into_iter();
        let mut present = BTreeMap::from_iter(live.map(|it| (it.name, it.digest)));
        let recorded = observed.shapes().into_iter();
        present.extend(recorded.map(|(name, it)| (name.to_owned(), it.digest.to_owned())));

        let mut left_out = BTreeMap::<_, Vec<_>>::new();
        for it in observed.left_out(wanted) {
            left_out.entry(it.id).or_default().push(it);
        }
        Some(Self {
            observed,
            wanted,
            member,
            shapes: shape::of(wanted.build.declarations()),
            present,
            own: observed
                .enrolled()
                .filter(|it| it.id == member.id)
                .collect(),
            left_out,
        })
    }

    /// The functions that can't be there once a node has switched: those that change their shape,
    /// and those that would hide an executable function.
    pub fn withdrawn(&self) -> Vec<String> {
        let reshaped = self.shapes.iter().filter(|it| self.is_reshaped(it));
        let reshaped = reshaped.flat_map(|it| &it.functions).map(|it| &it.name);
        let executable = self.wanted.build.functions().map(|it| &it.name);
        let names = BTreeSet::from_iter(reshaped.chain(executable));
        let mut owned = own_sql_functions(self.observed, self.wanted);
        owned.retain(|name| names.contains(name));
        owned
    }

    /// For when every node of the run has switched.
    pub fn publishing(&self) -> Option<Step> {
        let (observed, wanted) = (self.observed, self.wanted);
        // Records are made first and dropped last, so that no function is ever without its own.
        let due = self.shapes.iter().filter(|it| !self.is_withheld(it));
        let mut made = Vec::from_iter(due.map(Shape::record));
        made.extend(to_create(observed, wanted, &wanted.build));
        for withheld in self.shapes.iter().filter(|it| self.is_withheld(it)) {
            made.retain(|it| !withheld.functions.contains(it));
        }
        let (mut gone, withdrawn) = (to_drop(observed, wanted, &wanted.build), self.withdrawn());
        gone.retain(|name| !trial::is_function(name) && !withdrawn.contains(name));
        gone.extend(self.needless_records());
        (!made.is_empty() || !gone.is_empty()).then_some(Step::Share { made, gone })
    }

    pub fn enrolling(&self) -> Step {
        let binaries = self.wanted.build.binaries.iter();
        let made = Vec::from_iter(binaries.map(|it| self.member.enrolling(it)));
        let mut gone = Vec::from_iter(self.own.iter().map(|it| it.function.to_owned()));
        gone.retain(|name| made.iter().all(|it| it.name != *name));
        Step::Enrol { made, gone }
    }

    /// Brings back what was withdrawn, for when every node has its old build again.
    pub fn restoring(&self) -> Option<Step> {
        let withdrawn = self.withdrawn();
        let mut live = shape::of(self.observed.live_build().declarations());
        live.retain(|it| !self.is_reshaped(it));
        let mut made = Vec::from_iter(live.into_iter().flat_map(|it| it.functions));
        made.retain(|it| withdrawn.contains(&it.name));
        let gone = Vec::new();
        (!made.is_empty()).then_some(Step::Share { made, gone })
    }

    /// Whether the records say all that this run would have them say.
    pub fn is_on_record(&self) -> bool {
        let recorded = self.observed.shapes();
        let is_recorded = |it: &Shape| {
            (recorded.get(it.name.as_str()))
                .is_some_and(|found| found.digest == it.digest && found.binary == it.binary)
        };
        // Without SQL functions, the user may lack the grant to enrol.
        let is_enrolled = self.wanted.build.binaries.iter().all(|binary| {
            let serves = self.member.enrolment(binary).serves;
            let found = self.own.iter().find(|it| it.binary == binary.name);
            found.map_or(serves.is_empty(), |it| it.enrolment.serves == serves)
        });
        is_enrolled && self.shapes.iter().all(is_recorded) && self.needless_records().is_empty()
    }

    /// The wanted functions that exist, and whose shape this node has no way to know.
    pub fn of_unknown_shape(&self) -> BTreeSet<String> {
        let existing = self.shapes.iter().filter(|it| self.exists(it));
        let names = existing.map(|it| it.name.clone());
        names.filter(|it| !self.present.contains_key(it)).collect()
    }

    /// One for each node that the run leaves out, and that holds a function back.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for node in self.left_out.values() {
            let held = (self.shapes.iter()).filter(|it| self.is_withheld(it) && !serves(node, it));
            let held = Vec::from_iter(held.map(|it| it.name.as_str())).join(", ");
            if !held.is_empty() {
                let forgetting = node.iter().map(|it| sql_function::drop(it.function));
                warnings.push(format!(
                    "{held} will be missing until {name} has this build too, since the nodes share their \
                     SQL functions. If {name} is gone for good, run this and deploy again: {}",
                    Vec::from_iter(forgetting).join("; "),
                    name = node[0].enrolment.node,
                ));
            }
        }
        warnings
    }

    fn exists(&self, shape: &Shape) -> bool {
        self.observed.functions.in_sql.contains_key(&shape.name)
    }

    fn is_reshaped(&self, shape: &Shape) -> bool {
        (self.present.get(&shape.name)).is_some_and(|digest| *digest != shape.digest)
    }

    /// It would be new to a node that the run leaves out, and which can't serve it.
    fn is_withheld(&self, shape: &Shape) -> bool {
        let is_new = !self.exists(shape) || self.is_reshaped(shape);
        is_new && !self.left_out.values().all(|node| serves(node, shape))
    }

    fn needless_records(&self) -> Vec<String> {
        let mut recorded = self.observed.shapes();
        let served_elsewhere = self.observed.served_elsewhere(self.wanted);
        recorded.retain(|name, it| {
            self.observed.own.binaries.contains(it.binary)
                && self.shapes.iter().all(|shape| shape.name != *name)
                && !served_elsewhere.contains(*name)
        });
        recorded.into_keys().map(shape::record_name).collect()
    }
}

fn serves(node: &[Enrolled<'_>], shape: &Shape) -> bool {
    (node.iter()).any(|it| it.enrolment.serves.get(&shape.name) == Some(&shape.digest))
}
