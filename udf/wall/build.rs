use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["wall/v1/wall_design.proto"], ["proto"])?;
    Ok(prost_build::compile_fds(files)?)
}
