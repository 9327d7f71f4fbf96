//! Symbols and paths as a programmer would write them. This crate's API is not stable.
#![forbid(unsafe_code)]

mod subject;
pub mod suffix;

use cpp_demangle::{DemangleOptions, ParseOptions};
use hashbrown::HashMap;

pub use crate::subject::readable_subject;
use crate::suffix::without_suffix;

/// Template-heavy names nest deeper than the demangler allows by default.
const CPP_DEPTH: u32 = 256;

/// Demangles each name once: a function has many addresses, and is inlined into many others.
#[derive(Default)]
pub struct Demangler(HashMap<String, String>);

impl Demangler {
    /// Like [`demangle`].
    pub fn demangle(&mut self, symbol: &str) -> String {
        self.0.entry_ref(symbol).or_insert_with(|| demangle(symbol)).clone()
    }
}

/// Rust names lose their hash, and C++ names their parameters, as in `perf report`.
pub fn demangle(symbol: &str) -> String {
    match veneer_target(symbol) {
        Some(target) => format!("{}@veneer", demangle_function(target)),
        None => demangle_function(symbol),
    }
}

/// Where a call on Arm cannot reach its function, the linker adds a jump between them: a *veneer*.
fn veneer_target(symbol: &str) -> Option<&str> {
    match symbol.strip_prefix("__AArch64") {
        Some(by_lld) => by_lld.split_once("Thunk_").map(|(_, target)| target),
        None => symbol.strip_prefix("__")?.strip_suffix("_veneer"),
    }
}

fn demangle_function(symbol: &str) -> String {
    let symbol = without_suffix(symbol);
    match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => format!("{rust:#}"),
        Err(_) => cpp(symbol).unwrap_or_else(|| symbol.into()),
    }
}

fn cpp(symbol: &str) -> Option<String> {
    // The demangler also reads bare types, and would turn a C function `f` into `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let parsing = ParseOptions::default().recursion_limit(CPP_DEPTH);
    let printing = DemangleOptions::new().no_params().no_return_type().recursion_limit(CPP_DEPTH);
    let (parsed, unread) =
        cpp_demangle::Symbol::with_tail_and_options(symbol.as_bytes(), &parsing).ok()?;
    let mut name = parsed.demangle_with_options(&printing).ok()?;
    // The demangler cannot read the return type of some templates. Their names come before it.
    if !unread.is_empty() && !name.ends_with('>') {
        return None;
    }
    // An empty parameter pack leaves its comma behind.
    while let Some(at) = name.find(", >").or_else(|| name.find(", ,")) {
        name.replace_range(at..at + 2, "");
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn names_are_readable() {
        for (symbol, name) in [
            ("f", "f"),
            ("parse.part.0.cold", "parse"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("_ZN2vm3runEv.cold", "vm::run"),
            ("___ZN2vm3runEv_veneer", "vm::run@veneer"),
            ("__AArch64ADRPThunk_parse", "parse@veneer"),
            ("main.main", "main.main"),
            ("_ZN2vm6Engine3runEi", "vm::Engine::run"),
            ("_Z3maxIiET_S0_S0_.isra.0", "max<int>"),
            ("_Z4halfIiEN6traitsIT_Xsr6traitsIS1_E6is_bigEE4typeES1_", "half<int>"),
            ("_ZN4PassIiJEE3runEv", "Pass<int>::run"),
            ("_ZN2vm3run17h0123456789abcdefE.llvm.77", "vm::run"),
            ("_ZN11vm..cold..a3run17h0123456789abcdefE", "vm::cold::a::run"),
            ("_RNvCs1234_2vm3run", "vm::run"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
