//! Symbol names as a programmer would write them.

use cpp_demangle::{DemangleOptions, ParseOptions};

/// Suffixes by which compilers tell apart the pieces and specialised copies of one function.
const CLONES: [&str; 7] =
    [".cold", ".constprop.", ".isra.", ".llvm.", ".localalias", ".lto_priv.", ".part."];
/// Template-heavy names nest deeper than the demangler allows by default.
const CPP_DEPTH: u32 = 256;

/// Rust names lose their hash, and C++ names their parameters, as in `perf report`.
pub(crate) fn demangle(symbol: &str) -> String {
    let suffixes = CLONES.iter().chain(&["@"]).filter_map(|suffix| {
        let mut found = symbol.match_indices(suffix).map(|(at, _)| at);
        // In Rust's older mangling, `..` stands for `::`.
        found.find(|at| *at > 0 && !symbol[..*at].ends_with('.'))
    });
    let symbol = &symbol[..suffixes.min().unwrap_or(symbol.len())];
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
