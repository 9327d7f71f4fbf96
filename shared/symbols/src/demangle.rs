//! Symbol names as a programmer would write them.

use cpp_demangle::{DemangleOptions, ParseOptions};
use hashbrown::HashMap;

/// Suffixes by which compilers tell apart the pieces and specialised copies of one function.
const CLONES: [&str; 7] =
    [".cold", ".constprop.", ".isra.", ".llvm.", ".localalias", ".lto_priv.", ".part."];
/// Template-heavy names nest deeper than the demangler allows by default.
const CPP_DEPTH: u32 = 256;

/// Demangles each name once: a function has many addresses, and is inlined into many others.
#[derive(Default)]
pub(crate) struct Demangler(HashMap<String, String>);

impl Demangler {
    pub(crate) fn demangle(&mut self, symbol: &str) -> String {
        self.0.entry_ref(symbol).or_insert_with(|| demangle(symbol)).clone()
    }
}

/// Rust names lose their hash, and C++ names their parameters, as in `perf report`.
fn demangle(symbol: &str) -> String {
    let symbol = without_suffix(symbol);
    match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => format!("{rust:#}"),
        Err(_) => cpp(symbol).unwrap_or_else(|| symbol.into()),
    }
}

/// Cuts off the mark of a clone, and a version such as `@GLIBC_2.14`.
fn without_suffix(symbol: &str) -> &str {
    for (at, _) in symbol.match_indices(['.', '@']) {
        let (name, rest) = symbol.split_at(at);
        let is_suffix = rest.starts_with('@') || CLONES.iter().any(|clone| rest.starts_with(clone));
        // In Rust's older mangling, `..` stands for `::`.
        if is_suffix && !name.is_empty() && !name.ends_with('.') {
            return name;
        }
    }
    symbol
}

fn cpp(symbol: &str) -> Option<String> {
    // The demangler also reads bare types, and would turn a C function `f` into `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let parsing = ParseOptions::default().recursion_limit(CPP_DEPTH);
    let printing = DemangleOptions::new().no_params().no_return_type().recursion_limit(CPP_DEPTH);
    let parsed = cpp_demangle::Symbol::new_with_options(symbol, &parsing).ok()?;
    let mut name = parsed.demangle_with_options(&printing).ok()?;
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
            ("main.main", "main.main"),
            ("_ZN2vm6Engine3runEi", "vm::Engine::run"),
            ("_Z3maxIiET_S0_S0_.isra.0", "max<int>"),
            ("_ZN4PassIiJEE3runEv", "Pass<int>::run"),
            ("_ZN2vm3run17h0123456789abcdefE.llvm.77", "vm::run"),
            ("_ZN11vm..cold..a3run17h0123456789abcdefE", "vm::cold::a::run"),
            ("_RNvCs1234_2vm3run", "vm::run"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
