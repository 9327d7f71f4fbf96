//! Line icons on a 24-unit grid.

use leptos::prelude::*;

/// An icon's path.
#[derive(Clone, Copy)]
pub(crate) struct Icon(&'static str);

impl Icon {
    pub(crate) const CALLSITES: Self =
        Self("M8 4C4 8 4 16 8 20M16 4c4 4 4 12 0 16M10 10l4 4m0-4-4 4");
    pub(crate) const CHECK: Self = Self("m5 12.5 4.5 4.5L19 7.5");
    pub(crate) const CLOSE: Self = Self("M6 6l12 12M18 6 6 18");
    pub(crate) const COMPARE: Self = Self("M4 8h15m-4-4 4 4-4 4M20 16H5m4-4-4 4 4 4");
    pub(crate) const COPY: Self = Self("M9 9h11v11H9zM5 15H4V4h11v1");
    pub(crate) const COUNTERS: Self = Self("M3 12h4l3-7 4 14 3-7h4");
    pub(crate) const DOWN: Self = Self("m6 9 6 6 6-6");
    pub(crate) const EXPORT: Self = Self("M12 4v11m-4-4 4 4 4-4M4 16v4h16v-4");
    pub(crate) const FILTER: Self = Self("M4 6h16M7 12h10M10 18h4");
    pub(crate) const FLAME: Self = Self(
        "M12 3c1 4 7 6 7 11.5a7 6.5 0 0 1-14 0c0-2 1-4 2.5-5.5.5 1.5 1 2.2 2 2.5C9.5 8 10 5 12 3z",
    );
    pub(crate) const FUNCTIONS: Self = Self("M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9");
    pub(crate) const HELP: Self =
        Self("M12 3a9 9 0 1 0 .01 0zM9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 16.8v.1");
    pub(crate) const INFO: Self = Self("M12 3a9 9 0 1 0 .01 0zM12 11v5.5M12 7.7v.1");
    pub(crate) const LINK: Self = Self(
        "M10 14a4 4 0 0 0 5.7 0l3.3-3.3A4 4 0 0 0 13.3 5L12 6.3M14 10a4 4 0 0 0-5.7 0L5 13.3A4 4 0 0 0 10.7 19l1.3-1.3",
    );
    pub(crate) const LOCK: Self = Self("M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3");
    pub(crate) const METRICS: Self = Self("M4 18a9 9 0 1 1 16 0M12 14l4-5");
    pub(crate) const SPREAD: Self = Self("M4 7v10M20 7v10M4 12h5M15 12h5M9 8h6v8H9z");
    pub(crate) const MORE: Self =
        Self("M5 11.5a.5.5 0 1 0 .01 0zM12 11.5a.5.5 0 1 0 .01 0zM19 11.5a.5.5 0 1 0 .01 0z");
    pub(crate) const OPEN: Self = Self("M3 5h6l2 3h10v11H3z");
    pub(crate) const OPS: Self = Self("M5 20V5M10 20V9M15 20v-7M20 20v-3");
    pub(crate) const OVERVIEW: Self = Self("M4 4h6v9H4zM14 4h6v4h-6zM14 12h6v8h-6zM4 17h6v3H4z");
    pub(crate) const PASSES: Self = Self("m12 3 9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5");
    pub(crate) const PROCESSES: Self = Self("M4 4h9v5H4zM11 15h9v5h-9zM7 9v8.5h4");
    pub(crate) const RIGHT: Self = Self("m9 6 6 6-6 6");
    pub(crate) const SEARCH: Self = Self("M11 4a7 7 0 1 0 .01 0zM16 16l4.5 4.5");
    pub(crate) const SOURCE: Self = Self("m8 7-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14");
    pub(crate) const THEME: Self = Self("M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z");
    pub(crate) const TIMELINE: Self = Self("M3 6h9M8 12h13M5 18h10");
    pub(crate) const TREND: Self = Self("M3 17h8V7h10");
    pub(crate) const UNDO: Self = Self("M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4");
    pub(crate) const UP: Self = Self("m6 15 6-6 6 6");
    pub(crate) const WARNING: Self = Self("M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1");

    pub(crate) fn view(self) -> AnyView {
        view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=self.0 /></svg> }
            .into_any()
    }
}

pub(crate) fn logo() -> AnyView {
    let bars = [
        (2.0, 3.0, 20.0, "#f0782d"),
        (2.0, 9.5, 13.0, "#f5a93f"),
        (16.5, 9.5, 5.5, "#5b8def"),
        (2.0, 16.0, 7.0, "#f7cd62"),
    ];
    let bar = |(x, y, width, fill): (f64, f64, f64, &'static str)| {
        view! { <rect x=x y=y width=width height="5" rx="1.5" fill=fill /> }
    };
    view! {
        <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">{Vec::from(bars.map(bar))}</svg>
    }
    .into_any()
}
