fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=psrsm");
    let training = protox::compile(["psrsm/training.proto"], ["."])?;
    tonic_prost_build::configure()
        .bytes(".")
        .compile_fds(training)?;

    // Reflection serves the descriptors, with their comments.
    let mut inference = protox::Compiler::new(["."])?;
    inference.include_source_info(true);
    inference.open_file("psrsm/inference.proto")?;
    let path = std::path::Path::new(&std::env::var("OUT_DIR")?).join("inference.bin");
    std::fs::write(path, inference.encode_file_descriptor_set())?;
    tonic_prost_build::configure().compile_fds(inference.file_descriptor_set())?;
    Ok(())
}
