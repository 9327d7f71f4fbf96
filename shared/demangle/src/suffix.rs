//! What compilers and linkers add to the end of a function's name.
//!
//! A compiler splits functions into pieces and makes specialised copies of them: `parse.cold`,
//! `parse.part.0`. All of these are *clones* here, and count as `parse`. But Go, Zig and OCaml join
//! the parts of a name with dots too, so only the exact forms below are suffixes.

/// These mark a clone when a number follows, as in `.isra.0`.
const NUMBERED: [&str; 12] = [
    "__part",
    "__uniq",
    "clone",
    "cold",
    "constprop",
    "isra",
    "llvm",
    "localalias",
    "lto_priv",
    "part",
    "specialized",
    "warm",
];
/// These need no number, and no programmer would choose them.
const UNNUMBERED: [&str; 3] = ["abi0", "argprom", "localalias"];
/// These need no number either, but may as well be the name of a function in a module.
const DOUBTFUL: [&str; 2] = ["cold", "warm"];

/// A symbol without its version and without the suffixes of a clone.
pub struct Stem<'a> {
    /// What is left of the symbol.
    pub name: &'a str,
    /// Whether it had the suffix of a clone.
    pub is_clone: bool,
    /// Nothing but a doubtful suffix says that it is a clone, as in `cache.cold`.
    pub is_doubtful: bool,
}

/// Cuts off the version and the suffixes, doubtful ones too.
pub fn stem(symbol: &str) -> Stem<'_> {
    let whole = without_version(symbol);
    let mut name = whole;
    let mut is_certain = whole.starts_with("_Z") || whole.starts_with("_R");
    while let Some((rest, last)) = split_last(name) {
        let is_number = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit());
        name = match split_last(rest) {
            Some((rest, word)) if is_number && NUMBERED.contains(&word) => rest,
            _ if DOUBTFUL.contains(&last) || UNNUMBERED.contains(&last) => rest,
            _ => break,
        };
        is_certain |= !DOUBTFUL.contains(&last);
    }
    let is_clone = name.len() < whole.len();
    Stem { name, is_clone, is_doubtful: is_clone && !is_certain }
}

/// Cuts off what is a suffix beyond doubt.
pub fn without_suffix(symbol: &str) -> &str {
    let stem = stem(symbol);
    if stem.is_doubtful { without_version(symbol) } else { stem.name }
}

/// Cuts off `@GLIBC_2.14` or `@@GLIBC_2.14`. Zig quotes names as in `main.@"two words"`.
pub fn without_version(symbol: &str) -> &str {
    let Some((name, version)) = symbol.split_once('@') else { return symbol };
    let version = version.strip_prefix('@').unwrap_or(version);
    let is_version = version.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if is_version && !name.is_empty() && !name.ends_with('.') { name } else { symbol }
}

fn split_last(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('.').filter(|(rest, _)| !rest.is_empty())
}

#[cfg(test)]
mod tests {
    use super::without_suffix;

    #[test]
    fn a_compilers_suffixes_are_cut() {
        for suffix in [
            ".cold.1",
            ".part.0.cold",
            ".constprop.0.isra.0",
            ".lto_priv.12",
            ".llvm.1234567890",
            ".__uniq.99.llvm.7",
            ".specialized.2",
            ".llvm.7.warm",
            ".localalias",
            ".abi0",
            "@GLIBC_2.2.5",
            "@@LLVM_14",
        ] {
            assert_eq!(without_suffix(&format!("vm.run{suffix}")), "vm.run");
        }
    }

    #[test]
    fn the_dots_of_go_zig_ocaml_and_d_stay() {
        for name in [
            "cache.cold",
            "cache.warm",
            "cache.coldPath",
            "main.part.func1",
            "main.run.func1.2",
            "backend.llvm.Builder.emit",
            "backend.isra.lower",
            "camlHeap.cold_start_12",
            "main.@\"two words\"",
            "gopkg.in/yaml%2ev3.(*parser).peek",
            "std.range.part.Chunks.front",
            ".omp_outlined..1",
            ".cold",
        ] {
            assert_eq!(without_suffix(name), name);
        }
    }
}
