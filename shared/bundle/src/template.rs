//! The template, or generic item, that a subject is an instantiation of.

/// Stands for the arguments that were left out.
const ANY: char = '…';

/// A subject without its template arguments: `std::map<int, long>::find` becomes
/// `std::map<…>::find`. Any other subject stays as it is.
pub fn template_of(subject: &str) -> String {
    let mut template = String::new();
    write_template(subject, &mut template);
    template
}

/// Like [`template_of`], in place of what `out` held.
pub(crate) fn write_template(subject: &str, out: &mut String) {
    out.clear();
    let mut rest = subject;
    while let Some((before, after)) = rest.split_once('<') {
        out.push_str(before);
        let has_arguments = begins_arguments(out, after);
        out.push('<');
        rest = after;
        if has_arguments {
            // A subject that was cut short has no closing bracket.
            rest = after_arguments(after).unwrap_or_default();
            out.extend([ANY, '>']);
        }
    }
    out.push_str(rest);
}

/// Whether a `<` between these texts opens arguments. It does not in `operator<`, `<map>`,
/// `<T as Trait>::f`, `a::<impl T>::f` or `a < b`.
fn begins_arguments(before: &str, after: &str) -> bool {
    if let Some(symbol) = operator_at_end(before) {
        // The first `<` that cannot be a part of the operator's symbol.
        return match symbol {
            "" => false,
            "<" => !after.starts_with(['<', '=', '(', ' ']) && !after.is_empty(),
            _ => true,
        };
    }
    let follows_name = before.ends_with(|last: char| last.is_alphanumeric() || "_]".contains(last));
    follows_name || (before.ends_with("::") && !after.starts_with("impl "))
}

/// If the text ends with the word `operator` and perhaps a symbol, that symbol.
fn operator_at_end(text: &str) -> Option<&str> {
    const LONGEST_SYMBOL: usize = "<=> ".len();
    let is_symbol = |byte: &u8| b"<>=!+-*/%&|^~,()[] ".contains(byte);
    let length = text.bytes().rev().take(LONGEST_SYMBOL).take_while(is_symbol).count();
    let (name, symbol) = text.split_at(text.len() - length);
    let before = name.strip_suffix("operator")?;
    (!before.ends_with(|last: char| last.is_alphanumeric() || last == '_')).then_some(symbol)
}

/// What follows the `>` that closes a list of arguments. One in round brackets is a comparison.
fn after_arguments(arguments: &str) -> Option<&str> {
    let (mut angles, mut rounds, mut previous) = (1usize, 0usize, b'<');
    for (at, byte) in arguments.bytes().enumerate() {
        match byte {
            b'(' => rounds += 1,
            b')' => rounds = rounds.saturating_sub(1),
            b'<' if rounds == 0 => angles += 1,
            b'>' if rounds == 0 && previous != b'-' => angles -= 1,
            _ => {}
        }
        if angles == 0 {
            return Some(&arguments[at + 1..]);
        }
        previous = byte;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::template_of;

    #[test]
    fn arguments_are_left_out() {
        for (subject, template) in [
            ("std::map<int, std::vector<long> >::find", "std::map<…>::find"),
            ("std::vector<int>::emplace_back<int &>", "std::vector<…>::emplace_back<…>"),
            ("sort<(lambda at a.cc:3:1), (1 > 2)>", "sort<…>"),
            ("std::operator<<<std::char_traits<char>>", "std::operator<<<…>"),
            ("std::operator<< <char>", "std::operator<< <…>"),
            ("std::operator<<int, long>", "std::operator<<…>"),
            ("std::operator<=<int>", "std::operator<=<…>"),
            ("Less<int>::operator()<long>", "Less<…>::operator()<…>"),
            ("Ptr<int>::operator->", "Ptr<…>::operator->"),
            ("my_operator<int>", "my_operator<…>"),
            ("to_string[abi:cxx11]<int>", "to_string[abi:cxx11]<…>"),
            ("<Vec<u8> as Drop>::drop", "<Vec<…> as Drop>::drop"),
            ("map::<u8, fn(u8) -> u8>", "map::<…>"),
            ("Cut<short, Lis", "Cut<…>"),
        ] {
            assert_eq!(template_of(subject), template);
        }
    }

    #[test]
    fn other_subjects_stay() {
        for subject in
            ["", "<map>", "a < b", "A::operator<", "A::operator<<", "a::<impl B>::f", "é/x.h"]
        {
            assert_eq!(template_of(subject), subject);
        }
    }
}
