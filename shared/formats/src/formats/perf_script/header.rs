//! A sample's first line. Any field may be missing, but their order is fixed:
//!
//! ```text
//! command  pid/tid  [cpu]  mode  time:  period  event:  tracepoint text  address symbol (module)
//! ```
//!
//! Bare numbers are told apart by the width that perf pads them to.

use perfolio_bundle::RunInfo;

use crate::reader::log;

/// With the space before it.
const ADDRESS_WIDTH: usize = 17;
const PERIOD_WIDTH: usize = 10;

#[derive(Default)]
pub(super) struct Header<'a> {
    pub(super) command: &'a str,
    pub(super) pid: Option<i64>,
    pub(super) tid: Option<i64>,
    pub(super) cpu: Option<u32>,
    pub(super) time_ns: Option<u64>,
    pub(super) period: Option<u64>,
    pub(super) event: &'a str,
    /// The address and all that follows, in a file with no call chains.
    pub(super) location: Option<&'a str>,
}

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    start: usize,
    /// With the blanks before it.
    width: usize,
}

impl Word<'_> {
    fn is_address(&self) -> bool {
        self.width >= ADDRESS_WIDTH && is_hex(self.text)
    }

    fn cpu(&self) -> Option<u32> {
        self.text.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
    }

    fn ids(&self) -> Option<(Option<i64>, i64)> {
        match self.text.split_once('/') {
            Some((pid, tid)) => Some((Some(pid.parse().ok()?), tid.parse().ok()?)),
            None => Some((None, self.text.parse().ok()?)),
        }
    }

    fn is_id_or_cpu(&self) -> bool {
        self.ids().is_some() || self.cpu().is_some()
    }
}

pub(super) fn is_hex(text: &str) -> bool {
    (1..=16).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub(super) fn time_ns(word: &str) -> Option<u64> {
    log::seconds(word.strip_suffix(':').filter(|time| time.contains('.'))?)
        .filter(|time| *time < u64::MAX)
}

fn words(line: &str) -> Vec<Word<'_>> {
    let (mut words, mut end) = (Vec::with_capacity(12), 0);
    // Past this many words comes only a long symbol or a tracepoint's text.
    while let (text, rest) = log::first_word(&line[end..])
        && !text.is_empty()
        && words.len() < 64
    {
        let next = line.len() - rest.len();
        words.push(Word { text, start: next - text.len(), width: next - end });
        end = next;
    }
    words
}

impl<'a> Header<'a> {
    pub(super) fn parse(line: &'a str) -> Self {
        let words = words(line);
        let mut header = Self::default();
        let address = words.iter().position(Word::is_address).unwrap_or(words.len());
        let time = words[..address].iter().position(|word| time_ns(word.text).is_some());
        let after_time = time.map_or(0, |at| at + 1);
        let reach = time.map_or(address, |at| address.min(at + 3));
        let event = (after_time..reach).find(|at| words[*at].text.ends_with(':'));
        header.time_ns = time.and_then(|at| time_ns(words[at].text));
        header.event = event.map_or("", |at| words[at].text.trim_end_matches(':'));
        let mut lead = &words[..time.or(event).unwrap_or(address)];
        let mut tail = &words[event.map_or(address, |at| at + 1)..];
        if time.is_some() {
            let next = words[after_time..address].first();
            header.period = next.and_then(|word| word.text.parse().ok());
        } else if let [before @ .., last] = lead
            && (last.width >= PERIOD_WIDTH
                || before.last().is_some_and(Word::is_id_or_cpu) && last.width > 8)
            && let Ok(period) = last.text.parse()
        {
            (header.period, lead) = (Some(period), before);
        }
        // The last address is the code's; with `-F +addr` the data's comes before it.
        if let Some(at) = tail.iter().rposition(Word::is_address) {
            tail = &tail[at..];
        } else if !(tail.len() > 2 && is_hex(tail[0].text) && line.trim_end().ends_with(')')) {
            tail = &[];
        }
        header.location = tail.first().map(|word| line[word.start..].trim_end());
        header.identify(line, lead);
        header
    }

    fn identify(&mut self, line: &'a str, mut lead: &[Word<'a>]) {
        // `-F +tod` puts a date and a time of day here, and `-F +misc` the processor's mode.
        if let [before @ .., date, clock] = lead
            && date.text.matches('-').count() == 2
            && clock.text.matches(':').count() == 2
        {
            lead = before;
        }
        if let [.., before, mode] = lead
            && before.is_id_or_cpu()
            && mode.text.chars().all(|letter| "KUHGgMESp".contains(letter))
        {
            lead = &lead[..lead.len() - 1];
        }
        if let [before @ .., last] = lead
            && (last.cpu().is_some() || last.text == "[-01]")
        {
            (self.cpu, lead) = (last.cpu(), before);
        }
        if let [before @ .., last] = lead
            && let Some((pid, tid)) = last.ids()
        {
            (self.pid, self.tid, lead) = (pid, Some(tid), before);
        }
        self.command =
            lead.last().map_or("", |last| line[..last.start + last.text.len()].trim_start());
    }

    /// Whether no other text would have this many of the fields.
    pub(super) fn is_certain(&self) -> bool {
        let others = [self.tid.is_some(), self.cpu.is_some(), self.period.is_some()]
            .into_iter()
            .filter(|has| *has)
            .count();
        let (has_time, has_event) = (self.time_ns.is_some(), !self.event.is_empty());
        // Alone after a name, what looks like an address may be a folded stack's count.
        let is_count = |location: &str| {
            location.split_whitespace().all(|word| word.bytes().all(|byte| byte.is_ascii_digit()))
        };
        self.location.is_some_and(|location| {
            has_time || has_event || self.command.is_empty() || !is_count(location)
        }) || has_time && (has_event || others > 0)
            || has_event && (self.period.is_some() || others > 1)
    }
}

/// Takes what `--header` says of the machine and the command.
pub(super) fn describe_host(comment: &str, info: &mut RunInfo) {
    let Some((key, value)) = comment.split_once(" : ") else { return };
    let field = match key.trim() {
        "hostname" => &mut info.host.name,
        "os release" => &mut info.host.kernel,
        "arch" => &mut info.host.architecture,
        "cpudesc" => &mut info.host.processor,
        "cmdline" => return info.command = value.split_whitespace().map(str::to_owned).collect(),
        _ => return,
    };
    *field = Some(value.trim().to_owned());
}
