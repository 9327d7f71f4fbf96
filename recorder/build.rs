//! Builds the small libraries that `--compiler-passes` and `--heap` load into other programs.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const HEAP_PARTS: [&str; 8] =
    ["blocks", "interval", "lanes", "malloc", "reported", "sampler", "stack", "start"];

fn main() {
    for folder in ["compilers/hooks", "source/heap/hook", "preload/text.h"] {
        println!("cargo::rerun-if-changed=src/{folder}");
    }
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    for name in ["catch", "clang", "gcc", "rustc"] {
        // No other library's constructor should run twice.
        let flags: &[&str] = if name == "catch" { &["-Wl,-z,initfirst"] } else { &[] };
        build(name, &[format!("src/compilers/hooks/{name}.c")], flags);
    }
    // Arm's atomics would otherwise be calls into libgcc. Before glibc 2.34, `dlsym` is in libdl.
    let mut flags = vec!["-fvisibility=hidden", "-Wl,-z,now", "-ldl"];
    if env::var("CARGO_CFG_TARGET_ARCH").as_deref() == Ok("aarch64") {
        flags.push("-mno-outline-atomics");
    }
    build("heap", &HEAP_PARTS.map(|part| format!("src/source/heap/hook/{part}.c")), &flags);
}

/// They are loaded into programs that we did not build, so they take no flags meant for ours, such as
/// a sanitizer's, and depend on no library.
fn build(name: &str, sources: &[String], flags: &[&str]) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names a folder"));
    let mut command = Command::new(cc::Build::new().get_compiler().path());
    command.args(["-O2", "-Wall", "-Wextra", "-shared", "-fPIC", "-nostdlib"]);
    command.args(["-ffreestanding", "-fno-stack-protector", "-U_FORTIFY_SOURCE"]);
    command.args(sources).args(flags).arg("-o").arg(folder.join(format!("{name}.so")));
    let status = command.status().expect("the C compiler starts");
    assert!(status.success(), "{command:?} failed");
}
