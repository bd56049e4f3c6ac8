//! Turns every file under `proto/` into Rust, with no need for `protoc`.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = glob::glob("proto/**/[!.]*.proto")?.collect::<Result<Vec<_>, _>>()?;
    let descriptors = protox::compile(files, ["proto"])?;
    Ok(prost_build::Config::new()
        .include_file("proto.rs")
        .compile_fds(descriptors)?)
}
