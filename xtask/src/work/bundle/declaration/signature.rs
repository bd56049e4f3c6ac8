//! A declaration as people read it, in a plan or at a prompt.

use super::{Argument, Declaration};
use crate::work::bundle::manifest::Function;
use crate::work::bundle::wire::Wire;
use crate::work::sql::type_name::TypeName;

const LONGEST_SHOWN_TYPE: usize = 100;

impl Declaration {
    /// The aggregate as SQL calls it, such as `mean(x Float64)`.
    pub fn aggregate_signature(&self) -> Option<String> {
        let aggregate = self.aggregate()?;
        let arguments = self.argument.iter().map(|argument| {
            let name = argument.name.clone().unwrap_or_default();
            let mut item = TypeName::parse(&argument.r#type);
            item = item.parameters.pop().unwrap_or(item);
            if item.family == "Nullable" && !aggregate.optional.contains(&name) {
                item = item.parameters.pop().unwrap_or(item);
            }
            format!("{name} {}", item.brief())
        });
        let inputs = self
            .parameters()
            .into_iter()
            .map(str::to_owned)
            .chain(arguments);
        Some(format!(
            "{}({})",
            aggregate.name,
            Vec::from_iter(inputs).join(", ")
        ))
    }

    /// `name(argument Type, ...) -> Type`
    pub fn signature(&self) -> String {
        self.signature_with(str::to_owned)
    }

    /// The same, without the fields of a record that would take more than a line.
    pub fn brief_signature(&self) -> String {
        self.signature_with(|name| match name.len() {
            ..=LONGEST_SHOWN_TYPE => name.to_owned(),
            _ => TypeName::parse(name).brief(),
        })
    }

    fn signature_with(&self, show: impl Fn(&str) -> String) -> String {
        let arguments: Vec<String> = (self.argument.iter())
            .map(|Argument { name, r#type }| match name {
                Some(name) => format!("{name} {}", show(r#type)),
                None => show(r#type),
            })
            .collect();
        let parameters = match &self.parameters()[..] {
            [] => String::new(),
            names => format!("({})", names.join(", ")),
        };
        format!(
            "{}{parameters}({}) -> {}",
            self.name,
            arguments.join(", "),
            show(&self.return_type)
        )
    }
}

impl Function {
    /// Of an aggregate, that of its SQL function.
    pub fn signature(&self) -> String {
        let declaration = Declaration::new(self, &self.binary, Wire::Portable);
        match declaration.aggregate_signature() {
            Some(aggregate) => format!("{aggregate} -> {}, an aggregate", self.return_type),
            None => declaration.signature(),
        }
    }
}
