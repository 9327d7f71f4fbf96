//! One spelling for what a call of a pass worked on, so that its calls add up across files.

use std::borrow::Cow;

use crate::demangle;

/// A subject demangled if it is a symbol, and without the detours `.` and `..` if it is a path or
/// holds one. No file is looked at, since the subject may come from another machine.
pub fn readable_subject(subject: &str) -> Cow<'_, str> {
    // macOS puts another underscore before each symbol.
    let symbol = subject.strip_prefix('_').filter(|rest| rest.starts_with('_')).unwrap_or(subject);
    if (symbol.starts_with("_Z") || symbol.starts_with("_R")) && !symbol.contains(['/', ' ']) {
        let name = demangle(symbol);
        return if symbol.starts_with(&name) { subject.into() } else { name.into() };
    }
    if let [drive, b':', b'\\' | b'/', ..] = subject.as_bytes()
        && drive.is_ascii_alphabetic()
    {
        return without_detours(&subject.replace('\\', "/")).into();
    }
    if subject.contains("./") || subject.contains("//") {
        return without_detours(subject).into();
    }
    subject.into()
}

fn without_detours(text: &str) -> String {
    let is_one_path = !text.contains(' ') && !text.contains("://");
    let mut parts: Vec<&str> = Vec::new();
    let mut rest = text.split('/').peekable();
    while let Some(part) = rest.next() {
        let is_inner = rest.peek().is_some();
        let follows_folder = parts.last().is_some_and(|last| is_folder(last));
        match part {
            "." if is_inner => {}
            "" if is_inner && is_one_path && follows_folder => {}
            ".." if is_inner && follows_folder => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether the text before a slash is a folder's name alone, unlike `sort<(lambda at src`.
fn is_folder(part: &str) -> bool {
    !matches!(part, "" | "..") && !part.contains(['<', '>', '=', ':']) && !part.contains(" at ")
}

#[cfg(test)]
mod tests {
    use super::readable_subject;

    #[test]
    fn a_subject_has_one_spelling() {
        for (subject, readable) in [
            (
                "_ZNSt6vectorIiSaIiEE9push_backERKi",
                "std::vector<int, std::allocator<int> >::push_back",
            ),
            ("__ZN2vm3runEv", "vm::run"),
            ("_RNvCs1234_2vm3run", "vm::run"),
            ("/usr/bin/../lib/gcc/x86_64/12/../../../../include/c++/map", "/usr/include/c++/map"),
            ("./src//a/./b.h", "src/a/b.h"),
            ("../../src/../b.h", "../../b.h"),
            ("/my files/old/../b.h", "/my files/b.h"),
            (r"C:\src\a\../b.h", "C:/src/b.h"),
            ("f<(lambda at /a/../b.h:1:2)>", "f<(lambda at /b.h:1:2)>"),
        ] {
            assert_eq!(readable_subject(subject), readable);
        }
    }

    #[test]
    fn any_other_subject_stays() {
        for subject in [
            "",
            "main",
            "_Rb_tree<int>",
            "_Result.part.0",
            "https://example.org/a.js",
            "x // y",
            "f<(lambda at a/../b.h:1:2)>",
        ] {
            assert_eq!(readable_subject(subject), subject);
        }
    }
}
