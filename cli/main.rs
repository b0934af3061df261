fn main() -> std::process::ExitCode {
    psrsm::cli::main(std::env::args_os().collect(), None).into()
}
