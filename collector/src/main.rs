//! The `perfolio` program.

fn main() -> std::process::ExitCode {
    perfolio::run()
}
