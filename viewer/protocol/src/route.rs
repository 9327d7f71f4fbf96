//! The state of the page as an address fragment: `view=flame&pass=parse&q=alloc`.
//!
//! Values name things by their text, so they hold when a profile is pruned to fit a link.

use std::fmt::Write;

use perfolio_analysis::{Selection, TimeRange, Transform};

use crate::{PATH_SEPARATOR, Scope, Side};

macro_rules! keys {
    ($($key:ident $text:literal)*) => {
        /// Links hold these, so a key keeps its spelling and meaning for good.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Key { $($key,)* }

        const KEYS: &[(Key, &str)] = &[$((Key::$key, $text),)*];
    };
}

// Data comes last: a link that is cut short then loses data, which is noticed, and not its view.
keys! {
    Url "url"  CompareUrl "compare"
    View "view"  Side "side"  Profile "profile"
    Run "run"  Time "time"  Phase "phase"  Pass "pass"  Process "process"  Thread "thread"  Cpu "cpu"
    Transform "transform"
    Inverted "inverted"  Shape "shape"  Colour "colour"  Zoom "zoom"  Span "span"  Row "row"
    Unfolded "unfolded"  Search "q"  Regex "regex"
    Window "window"  Mode "mode"  Item "item"  Sort "sort"  Filter "filter"  Procedure "procedure"
    Threshold "threshold"  Line "line"  Normalised "normalised"
    Data "data"  CompareData "compare-data"
}

impl Key {
    /// The keys that say where the data is.
    pub const SOURCES: [Self; 4] = [Self::Url, Self::CompareUrl, Self::Data, Self::CompareData];
}

/// Keys and their values, in the order of the keys. Only [`Key::Transform`] repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route(Vec<(Key, String)>);

impl Route {
    /// Reads a fragment, with or without its `#`. Unknown keys are skipped.
    pub fn parse(fragment: &str) -> Self {
        let mut route = Self::default();
        for (name, value) in
            fragment.trim_start_matches('#').split('&').filter_map(|pair| pair.split_once('='))
        {
            if let Some((key, _)) = KEYS.iter().find(|(_, text)| *text == name) {
                route.add(*key, unescape(value));
            }
        }
        route
    }

    /// The fragment, without a `#`.
    pub fn fragment(&self) -> String {
        let pair =
            |(key, value): &(Key, String)| format!("{}={}", KEYS[*key as usize].1, escape(value));
        self.0.iter().map(pair).collect::<Vec<_>>().join("&")
    }

    /// A key's value; empty when it has none.
    pub fn get(&self, key: Key) -> &str {
        self.0.iter().find(|pair| pair.0 == key).map_or("", |pair| &pair.1)
    }

    pub fn has(&self, key: Key) -> bool {
        self.0.iter().any(|pair| pair.0 == key)
    }

    /// Sets a key; an empty value removes it.
    pub fn set(&mut self, key: Key, value: &str) {
        self.clear(&[key]);
        if !value.is_empty() {
            self.add(key, value.into());
        }
    }

    pub fn clear(&mut self, keys: &[Key]) {
        self.0.retain(|pair| !keys.contains(&pair.0));
    }

    /// Moves some keys into a route of their own.
    pub fn take(&mut self, keys: &[Key]) -> Self {
        Self(self.0.extract_if(.., |pair| keys.contains(&pair.0)).collect())
    }

    #[must_use]
    pub fn with(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(key, value)| self.add(*key, value.clone()));
        self
    }

    fn add(&mut self, key: Key, value: String) {
        self.0.insert(self.0.partition_point(|pair| pair.0 <= key), (key, value));
    }

    /// A value of the form `start_end`, in nanoseconds.
    pub fn time(&self, key: Key) -> Option<TimeRange> {
        let (start, end) = self.get(key).split_once('_')?;
        let range = TimeRange { start_ns: start.parse().ok()?, end_ns: end.parse().ok()? };
        (range.duration_ns() > 0).then_some(range)
    }

    pub fn set_time(&mut self, key: Key, range: TimeRange) {
        self.set(key, &format!("{}_{}", range.start_ns, range.end_ns));
    }

    pub fn transforms(&self) -> Vec<Transform> {
        let read = |text: &str| {
            let (verb, name) = text.split_once(':')?;
            let make = match verb {
                "focus" => Transform::Focus,
                "merge" => Transform::Merge,
                "drop" => Transform::Drop,
                "collapse" => Transform::CollapseRecursion,
                "hide" => Transform::HideLibrary,
                _ => return None,
            };
            Some(make(name.into()))
        };
        self.0
            .iter()
            .filter(|pair| pair.0 == Key::Transform)
            .filter_map(|pair| read(&pair.1))
            .collect()
    }

    pub fn set_transforms(&mut self, transforms: &[Transform]) {
        self.clear(&[Key::Transform]);
        for transform in transforms {
            let (verb, name) = match transform {
                Transform::Focus(name) => ("focus", name),
                Transform::Merge(name) => ("merge", name),
                Transform::Drop(name) => ("drop", name),
                Transform::CollapseRecursion(name) => ("collapse", name),
                Transform::HideLibrary(name) => ("hide", name),
            };
            self.add(Key::Transform, format!("{verb}:{name}"));
        }
    }

    pub fn scope(&self) -> Scope {
        let text = |key| self.has(key).then(|| self.get(key).to_owned());
        let passes = self.get(Key::Pass).split(PATH_SEPARATOR).filter(|name| !name.is_empty());
        Scope {
            side: if self.get(Key::Side) == "before" { Side::Before } else { Side::After },
            profile: self.get(Key::Profile).into(),
            selection: Selection {
                run: text(Key::Run),
                time: self.time(Key::Time),
                phase: text(Key::Phase),
                pass: passes.map(Into::into).collect(),
                process: text(Key::Process),
                thread: text(Key::Thread),
                cpu: self.get(Key::Cpu).parse().ok(),
            },
            transforms: self.transforms(),
        }
    }
}

/// Escapes whatever would end a link in Markdown or a chat message.
fn escape(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    for byte in value.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~:/;".contains(&byte) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
    }
    text
}

fn unescape(value: &str) -> String {
    let mut bytes = Vec::with_capacity(value.len());
    let mut rest = value.as_bytes();
    while let [first, after @ ..] = rest {
        let digit = |at: usize| char::from(*after.get(at)?).to_digit(16);
        match (first, digit(0), digit(1)) {
            (b'%', Some(high), Some(low)) => {
                bytes.push((high * 16 + low) as u8);
                rest = &after[2..];
            }
            _ => {
                bytes.push(*first);
                rest = after;
            }
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_survive_a_fragment() {
        let name = "<T as a&b>::f(x = 100%) #é";
        let mut route = Route::default();
        route.set(Key::Data, "abc");
        route.set(Key::Phase, name);
        route.set_transforms(&[Transform::Merge(name.into()), Transform::Focus("a:b".into())]);
        let fragment = route.fragment();
        assert!(fragment.ends_with("&data=abc"));
        assert!(!fragment.contains([' ', '#', '(', '<']));
        assert_eq!(Route::parse(&fragment), route);
        assert_eq!(route.transforms()[1], Transform::Focus("a:b".into()));
    }

    #[test]
    fn what_cannot_be_read_is_skipped() {
        let route = Route::parse("#future=1&time=9_3&cpu=x&transform=what:f&q=50%&&view");
        assert_eq!(route.scope(), Scope::default());
        assert_eq!(route.get(Key::Search), "50%");
    }
}
