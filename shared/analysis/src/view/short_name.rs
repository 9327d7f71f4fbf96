//! Long Rust and C++ names, cut down to what tells them apart.

use crate::namesakes::{join_label, split_label};

/// Names up to this long are left as they are.
const SHORT_ENOUGH: usize = 32;

/// The last two parts of a qualified name, without generic arguments and parameters.
///
/// `<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop` becomes `Vec::drop`, and an absolute
/// path keeps its file's name. Anything that is shaped like neither is left whole. A label keeps
/// its qualifier, such as `(a.c)`.
pub fn short_name(label: &str) -> String {
    match split_label(label) {
        Some((name, qualifier)) => join_label(&shortened(name), qualifier),
        None => shortened(label),
    }
}

fn shortened(name: &str) -> String {
    // Python's `py::NAME:PATH`, whose name may be `<module>`.
    if let Some((function, path)) = name.strip_prefix("py::").and_then(|rest| rest.split_once(':'))
        && !path.starts_with(':')
    {
        return format!("py::{function}:{}", crate::units::file_name(path));
    }
    if name.len() > SHORT_ENOUGH && name.starts_with('/') && !name.contains(' ') {
        return crate::units::file_name(name).into();
    }
    if name.len() <= SHORT_ENOUGH || !name.contains("::") || is_source_location(name) {
        return name.into();
    }
    let name_only = name.replace("(anonymous namespace)::", "");
    // An operator's symbol may be a bracket, so it is set aside before brackets are matched.
    let (qualified, operator) = match name_only.rfind("::operator") {
        Some(at) if is_operator(&name_only[at + 2..]) => name_only.split_at(at),
        _ => (name_only.as_str(), ""),
    };
    let Some(bare) = without_brackets(qualified) else { return name.into() };
    let path = bare
        .split(' ')
        .rfind(|word| word.contains("::"))
        .or(bare.split_whitespace().last())
        .unwrap_or(&bare);
    let mut parts: Vec<&str> = path.split("::").filter(|part| !part.is_empty()).collect();
    parts.extend(operator.strip_prefix("::").map(operator_name));
    parts.dedup_by(|next, kept| next == kept && is_closure(next));
    let closures = parts.iter().rev().take_while(|part| is_closure(part)).count().min(1);
    match parts[parts.len().saturating_sub(2 + closures)..].join("::") {
        short if short.is_empty() => name.into(),
        short => short,
    }
}

/// Whether it starts like `main.nr:42:34::code`.
fn is_source_location(name: &str) -> bool {
    name.split("::")
        .next()
        .and_then(|first| first.rsplit_once(':'))
        .is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

/// Whether a name that starts with `operator` is one, and not a longer word.
fn is_operator(name: &str) -> bool {
    let after = &name["operator".len()..];
    !after.starts_with(|next: char| next.is_alphanumeric() || next == '_' || next == ':')
        && (!after.contains("::") || after.contains('('))
}

fn is_closure(part: &str) -> bool {
    part.starts_with('{')
}

fn operator_name(operator: &str) -> &str {
    let symbol = "operator()".len().min(operator.len());
    let from = if operator.starts_with("operator()") { symbol } else { 0 };
    operator[from..].find('(').map_or(operator, |at| &operator[..from + at])
}

/// Drops what is in brackets, but keeps the type of a leading `<Type as Trait>`; `None` if unbalanced.
fn without_brackets(name: &str) -> Option<String> {
    let mut bare = String::new();
    let mut depth = 0usize;
    let mut in_self_type = name.starts_with('<');
    let mut previous = ' ';
    for (at, c) in name.char_indices() {
        match c {
            '<' | '(' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ')' => {
                depth = depth.checked_sub(1)?;
                in_self_type &= depth > 0;
            }
            ' ' if depth == 1 && name[at..].starts_with(" as ") => in_self_type = false,
            _ if depth == 0 || (depth == 1 && in_self_type) => bare.push(c),
            _ => {}
        }
        previous = c;
    }
    (depth == 0).then_some(bare)
}
