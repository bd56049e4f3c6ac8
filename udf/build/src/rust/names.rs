//! What a schema's things are called in Rust.

use std::collections::{BTreeSet, HashMap};

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::schema::{Enum, Message, Schema};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static \
    struct trait true try type typeof unsafe unsized use virtual where while yield";
/// These can't be raw identifiers.
const PATH_KEYWORDS: [&str; 4] = ["crate", "self", "Self", "super"];

/// Modules, and last the type.
pub type Path = Vec<String>;

pub struct Names {
    pub messages: Vec<MessageNames>,
    pub enums: Vec<EnumNames>,
}

pub struct MessageNames {
    pub path: Path,
    /// Of a struct's field, or for a oneof's member, of a variant.
    pub fields: Vec<String>,
    /// The struct's field, and its enum.
    pub oneofs: Vec<(String, Path)>,
}

pub struct EnumNames {
    pub path: Path,
    /// An alias has the variant of its number's first name.
    pub variants: Vec<String>,
}

/// Names that differ in protobuf can be the same in Rust's style. The later one then gets a `_`.
#[derive(Default)]
struct Scope(BTreeSet<String>);

impl Names {
    pub fn of(schema: &Schema) -> Self {
        let mut modules: HashMap<Path, Scope> = HashMap::new();
        let mut place = |full_name: &str| {
            let (scope, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
            let mut path = Vec::from_iter(scope.split_terminator('.').map(snake_case));
            let name = modules
                .entry(path.clone())
                .or_default()
                .claim(camel_case(name));
            path.push(name);
            path
        };
        let paths = Vec::from_iter(schema.messages.iter().map(|message| place(&message.name)));
        let enums = Vec::from_iter(schema.enums.iter().map(|it| EnumNames {
            path: place(&it.name),
            variants: variants(it),
        }));
        let messages = std::iter::zip(&schema.messages, paths);
        Self {
            messages: messages
                .map(|(it, path)| MessageNames::of(it, path, &mut place))
                .collect(),
            enums,
        }
    }
}

impl MessageNames {
    fn of(message: &Message, path: Path, place: &mut impl FnMut(&str) -> Path) -> Self {
        let mut fields = vec![String::new(); message.fields.len()];
        let mut oneofs = vec![Default::default(); message.oneofs.len()];
        let mut own = Scope::default();
        for (index, oneof) in message.oneofs.iter().enumerate() {
            let mut variants = Scope::default();
            for (position, member) in message.members(index) {
                fields[position] = variants.claim(camel_case(&member.name));
            }
            if !variants.0.is_empty() {
                let path = place(&format!("{}.{}", message.name, oneof.name));
                oneofs[index] = (own.claim(snake_case(&oneof.name)), path);
            }
        }
        for (name, field) in std::iter::zip(&mut fields, &message.fields) {
            if name.is_empty() {
                *name = own.claim(snake_case(&field.name));
            }
        }
        Self {
            path,
            fields,
            oneofs,
        }
    }
}

impl Scope {
    fn claim(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// `STATUS_OK` of `Status` is `Ok`.
fn variants(enumeration: &Enum) -> Vec<String> {
    let prefix = enumeration
        .name
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_upper_camel_case();
    let (mut scope, mut by_number) = (Scope::default(), HashMap::new());
    let variant = |(name, number, _): &(String, i32, String)| {
        let whole = name.to_upper_camel_case();
        let short = whole
            .strip_prefix(&prefix)
            .filter(|rest| rest.starts_with(char::is_uppercase));
        let claim = || scope.claim(identifier(short.unwrap_or(&whole).to_owned()));
        by_number.entry(*number).or_insert_with(claim).clone()
    };
    enumeration.values.iter().map(variant).collect()
}

/// Such as `pay::v1::PaymentEvent`.
pub fn path_of(schema: &Schema, message: usize) -> String {
    Names::of(schema).messages[message].path.join("::")
}

/// As an identifier, which may be a raw one.
pub fn snake_case(name: &str) -> String {
    identifier(name.to_snake_case())
}

fn camel_case(name: &str) -> String {
    identifier(name.to_upper_camel_case())
}

fn identifier(name: String) -> String {
    match name.as_str() {
        "" => "__".to_owned(),
        word if word.starts_with(|first: char| first.is_ascii_digit()) => format!("_{word}"),
        word if PATH_KEYWORDS.contains(&word) => name + "_",
        word if KEYWORDS.split(' ').any(|keyword| keyword == word) => format!("r#{word}"),
        _ => name,
    }
}
