fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=psrsm");
    let training = protox::compile(["psrsm/training.proto"], ["."])?;
    tonic_prost_build::configure()
        .bytes(".")
        .compile_fds(training)?;
    Ok(())
}
