//! The marks by which runtimes tell the tiers of a function apart in its name.

/// What V8 writes before a function's name. Old versions have several words for `JS`.
const V8_FUNCTIONS: [&str; 4] = ["JS", "LazyCompile", "Function", "InterpretedFunction"];
const V8_OTHERS: [&str; 2] = ["Eval", "Script"];
const V8_MARKS: [(char, &str); 4] =
    [('~', "interpreted"), ('^', "baseline"), ('+', "mid-tier"), ('*', "optimized")];
/// The ends of the names of V8's WebAssembly functions, and of .NET's methods.
const ENDINGS: [(&str, &str); 10] = [
    ("-liftoff", "baseline"),
    ("-turbofan", "optimized"),
    (")[PreJIT]", "precompiled"),
    (")[MinOptJitted]", "baseline"),
    (")[QuickJitted]", "baseline"),
    (")[InstrumentedTier]", "baseline"),
    (")[InstrumentedTierOptimized]", "mid-tier"),
    (")[OptimizedTier1OSR]", "optimized"),
    (")[OptimizedTier1]", "optimized"),
    (")[Optimized]", "optimized"),
];

/// A frame's name without its mark, and the tier that the mark means.
pub(super) fn without_mark(name: &str) -> Option<(String, &'static str)> {
    if let Some((kind, rest)) = name.split_once(':')
        && (V8_FUNCTIONS.contains(&kind) || V8_OTHERS.contains(&kind))
    {
        let kind = if V8_OTHERS.contains(&kind) { kind } else { "JS" };
        // Newer versions put `o` before the mark of code that is entered in the middle of a loop,
        // and `'` after that of code which is specialised.
        let marked = rest.strip_prefix('o').unwrap_or(rest);
        for (mark, tier) in V8_MARKS {
            if let Some(function) = marked.strip_prefix(mark) {
                let function = function.strip_prefix('\'').unwrap_or(function);
                return Some((format!("{kind}:{function}"), tier));
            }
        }
    } else if !name.ends_with(']') {
        return None;
    }
    ENDINGS.into_iter().find_map(|(ending, tier)| {
        let bracket = if ending.starts_with(')') { ")" } else { "" };
        Some((format!("{}{bracket}", name.strip_suffix(ending)?), tier))
    })
}
