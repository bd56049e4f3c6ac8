use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files = protox::compile(["wall/v1/wall_design.proto"], ["proto"])?;
    // `proto::ControlPoints` in src/lib.rs takes this field.
    for message in &mut files.file[0].message_type {
        message.field.retain(|it| it.name() != "control_points");
    }
    Ok(prost_build::compile_fds(files)?)
}
