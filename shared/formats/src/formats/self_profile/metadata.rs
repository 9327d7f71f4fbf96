//! What the file says about its process.
//!
//! ```text
//! { "start_time": 1700000000000000000, "process_id": 7, "cmd": "rustc a.rs ", "counter": { "name": "wall-time", … } }
//! ```
//!
//! It is not always JSON: the command is escaped as Rust escapes text, as in `\'` and `\u{e9}`.

use crate::error::{Fault, Result, quote};

pub(super) struct Metadata {
    /// rustc reads this clock just after it has started the events' clock and created the file.
    pub(super) started_unix_ns: u64,
    pub(super) pid: u32,
    /// The file does not tell a space inside an argument from one between two.
    pub(super) command: Vec<String>,
}

impl Metadata {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let missing = |key: &str| Fault::malformed(format!("its description lacks `{key}`"));
        let after = |key: &str| Some(text.split_once(&format!("\"{key}\":"))?.1.trim_start());
        let digits = |key: &str| after(key)?.split(|c: char| !c.is_ascii_digit()).next();
        let started = digits("start_time").and_then(|digits| digits.parse().ok());
        let pid = digits("process_id").and_then(|digits| digits.parse().ok());
        if let Some(counter) = after("name").map(unescape).filter(|name| name != "wall-time") {
            return Err(Fault::malformed(format!(
                "it counts {} and not time; leave out `-Z self-profile-counter`",
                quote(&counter)
            )));
        }
        let command = after("cmd").map(unescape).unwrap_or_default();
        Ok(Self {
            started_unix_ns: started.ok_or_else(|| missing("start_time"))?,
            pid: pid.ok_or_else(|| missing("process_id"))?,
            command: command.split_whitespace().map(str::to_owned).collect(),
        })
    }

    /// The program's name without its folder.
    pub(super) fn program(&self) -> &str {
        self.command.first().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or("rustc")
    }
}

/// The content of the quoted text that `text` starts with.
fn unescape(text: &str) -> String {
    let (mut content, mut characters) = (String::new(), text.chars().skip(1));
    while let Some(character) = characters.next().filter(|character| *character != '"') {
        if character != '\\' {
            content.push(character);
            continue;
        }
        content.extend(match characters.next() {
            Some('n' | 'r' | 't') => Some(' '),
            Some('u') => {
                let hex: String = characters.by_ref().skip(1).take_while(|c| *c != '}').collect();
                u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32)
            }
            other => other,
        });
    }
    content
}
