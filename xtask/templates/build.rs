use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["shop/v1/order.proto"], ["proto"])?;
    Ok(prost_build::compile_fds(files)?)
}
