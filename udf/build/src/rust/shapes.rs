//! Which fields of a message are a `Tuple` in SQL, and which stay bytes. That depends on the way
//! by which the message was reached, so one message can have several shapes.

use std::collections::{BTreeSet, HashMap};

use super::graph::Graph;
use crate::schema::Schema;

/// The SDK allows a type 31 levels. Three are left for what a function puts around a message.
const LEVELS: usize = 28;
/// A message needs this many, for `Tuple(Array(Nullable(T)))`.
const LEAST_LEVELS: usize = 4;
/// Messages that hold each other twice over double the type at each level.
const MOST_VALUES: usize = 2000;
/// The ways through a cycle of more messages than this are too many to follow.
const LARGEST_CYCLE: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub message: usize,
    /// For each field, the shape of its message, if it is a `Tuple`.
    pub inner: Vec<Option<usize>>,
    /// How many fields the whole type has that are no `Tuple`.
    pub values: usize,
}

pub struct Shapes {
    pub all: Vec<Shape>,
    /// Each message's shape as an argument or a result. One without fields has none.
    pub roots: HashMap<usize, usize>,
}

struct Search<'a> {
    schema: &'a Schema,
    cycles: Vec<BTreeSet<usize>>,
    all: Vec<Shape>,
    positions: HashMap<Shape, usize>,
    known: HashMap<(usize, BTreeSet<usize>, usize), usize>,
}

impl Shapes {
    pub fn of(schema: &Schema, graph: &Graph) -> Self {
        let mut search = Search {
            schema,
            cycles: (0..schema.messages.len())
                .map(|it| graph.cycle(it))
                .collect(),
            all: Vec::new(),
            positions: HashMap::new(),
            known: HashMap::new(),
        };
        let mut roots = HashMap::new();
        for &message in &graph.messages {
            for levels in (LEAST_LEVELS..=LEVELS).rev() {
                let Some(shape) = search.shape(message, BTreeSet::new(), levels) else {
                    break;
                };
                roots.insert(message, shape);
                if search.all[shape].values <= MOST_VALUES {
                    break;
                }
            }
        }
        Self {
            all: search.all,
            roots,
        }
    }

    /// Those that are part of some message's type.
    pub fn in_use(&self) -> BTreeSet<usize> {
        let (mut used, mut waiting) = (
            BTreeSet::new(),
            Vec::from_iter(self.roots.values().copied()),
        );
        while let Some(shape) = waiting.pop() {
            if used.insert(shape) {
                waiting.extend(self.all[shape].inner.iter().flatten());
            }
        }
        used
    }
}

impl Search<'_> {
    /// `around` has the messages of its cycle that it lies in.
    fn shape(
        &mut self,
        message: usize,
        mut around: BTreeSet<usize>,
        levels: usize,
    ) -> Option<usize> {
        let fields = &self.schema.messages[message].fields;
        if fields.is_empty() || levels < LEAST_LEVELS || around.contains(&message) {
            return None;
        }
        let key = (message, around.clone(), levels);
        if let Some(shape) = self.known.get(&key) {
            return Some(*shape);
        }
        around.insert(message);
        if self.cycles[message].len() > LARGEST_CYCLE {
            around.clone_from(&self.cycles[message]);
        }
        let inner = Vec::from_iter(fields.iter().map(|field| {
            let inner = self.schema.record(field.kind)?;
            let around = &around & &self.cycles[inner];
            let levels = levels - if field.label.has_presence() { 1 } else { 2 };
            self.shape(inner, around, levels)
        }));
        let values = inner
            .iter()
            .map(|inner| inner.map_or(1, |shape| self.all[shape].values));
        let values = values.fold(0, usize::saturating_add);
        let shape = Shape {
            message,
            inner,
            values,
        };
        let position = *self
            .positions
            .entry(shape.clone())
            .or_insert(self.all.len());
        if position == self.all.len() {
            self.all.push(shape);
        }
        self.known.insert(key, position);
        Some(position)
    }
}
