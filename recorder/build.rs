//! Builds the small libraries that `--compiler-passes` loads into other programs.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=src/compilers/hooks");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names a folder"));
    // They are loaded into programs that we did not build, so they take no flags meant for ours,
    // such as a sanitizer's, and depend on no library.
    let compiler = cc::Build::new().get_compiler();
    for name in ["catch", "clang", "gcc", "rustc"] {
        let mut command = std::process::Command::new(compiler.path());
        command.args(["-O2", "-Wall", "-Wextra", "-shared", "-fPIC", "-nostdlib", "-s"]);
        command.args(["-ffreestanding", "-fno-stack-protector", "-U_FORTIFY_SOURCE"]);
        if name == "catch" {
            // No other library's constructor should run twice.
            command.arg("-Wl,-z,initfirst");
        }
        command.arg(format!("src/compilers/hooks/{name}.c"));
        command.arg("-o").arg(folder.join(format!("{name}.so")));
        let status = command.status().expect("the C compiler starts");
        assert!(status.success(), "{command:?} failed");
    }
}
