//! `.proto` files and descriptor sets as one model, in which proto2, proto3 and editions no longer differ.

mod editions;
mod features;
mod loading;
mod places;
mod resolving;
mod set_checks;
mod set_options;
mod sets;
mod source;
mod text;

pub use clickhouse_udf_schema::{
    Column, Enum, Field, Kind, Label, Literal, Message, Oneof, Role, Scalar, Schema, WellKnown,
};
pub use features::usual_json_name;
pub use loading::{load, load_texts, load_with_sets};
pub use sets::{DescriptorSets, is_descriptor_set};
pub use source::{Outline, files_under, find_in, is_built_in};
