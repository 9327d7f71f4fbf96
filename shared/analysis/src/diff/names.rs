//! Names without the parts that change from one build or run to the next.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

const UNSTABLE: [(&str, &str); 7] = [
    // Rust's legacy hash, demangled or not, and its v0 crate hash.
    (r"::h[0-9a-f]{16}\b", ""),
    (r"17h[0-9a-f]{16}E", "E"),
    (r"\[[0-9a-f]{12,16}\]::", "::"),
    // Numbered copies that LLVM and GCC make.
    (r"\.(llvm|__uniq|lto_priv)\.[0-9]+", ""),
    (r"\.(constprop|isra|part|cold)\.[0-9]+", ".$1"),
    (r"\+0x[0-9a-f]+$", ""),
    // Shorter numbers are not load addresses, and longer ones are hashes that name something.
    (r"\b0x[0-9a-fA-F]{10,16}\b", "0x…"),
];

static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    UNSTABLE.iter().filter_map(|(pattern, with)| Some((Regex::new(pattern).ok()?, *with))).collect()
});

pub(crate) fn stable(name: &str) -> Cow<'_, str> {
    let is_digit_after = |at: usize| name.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit);
    let hex_run = name.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= 10);
    if !hex_run
        && !name.contains("+0x")
        && !name.match_indices('.').any(|(at, _)| is_digit_after(at))
    {
        return name.into();
    }
    RULES
        .iter()
        .fold(name.to_owned(), |name, (rule, with)| rule.replace_all(&name, *with).into_owned())
        .into()
}
