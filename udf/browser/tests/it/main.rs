mod answers;
mod bad_input;
mod chromium;
#[allow(dead_code)]
#[path = "../../../wall/tests/it/designs.rs"]
mod designs;
mod package;
mod page;
mod recipe;
#[path = "../../../wall/tests/it/shapes.rs"]
mod shapes;
mod support;
