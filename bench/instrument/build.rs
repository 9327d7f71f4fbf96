//! Compiles the loops that call through C.

fn main() {
    let include = "../../instrument/c/include";
    println!("cargo::rerun-if-changed=src/calls.cpp");
    println!("cargo::rerun-if-changed={include}");
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .warnings_into_errors(true)
        .include(include)
        .file("src/calls.cpp")
        .compile("calls");
}
