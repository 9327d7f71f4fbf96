//! The page before a profile is open.

use leptos::prelude::*;
use perfolio_viewer_protocol::Route;

use crate::state::{App, Placement};
use crate::widgets::{Icon, act, button, note};

const AWAITS_FILE: &str = "This address has a view, but no data. Open the file that it is a view of. If \
    it came as a link, that was cut short: ask for a shorter one, or for the file.";

/// File name, title, description, icon and colour.
type Sample = (&'static str, &'static str, &'static str, Icon, u8);

const SAMPLES: [Sample; 8] = [
    ("demo", "Demo", "A tiny compiler and VM, with every instrument.", Icon::OVERVIEW, 0),
    (
        "build",
        "A C build",
        "A stock clang under make: its passes, its memory and the critical path.",
        Icon::PROCESSES,
        6,
    ),
    (
        "comparison",
        "Is it faster?",
        "Two commands run in pairs, and the pass to blame.",
        Icon::COMPARE,
        7,
    ),
    (
        "cranelift",
        "Cranelift",
        "Compiler passes, each with its native flamegraph.",
        Icon::PASSES,
        1,
    ),
    ("lua", "Lua", "The time of each op and line, with the C code behind it.", Icon::FUNCTIONS, 3),
    ("miden", "Miden", "VM cycles by procedure and by opcode.", Icon::OPS, 2),
    ("noir", "Noir", "A circuit’s opcodes, line by line in its source.", Icon::SOURCE, 5),
    ("riscv", "RISC-V", "A zkVM guest’s exact cycles, by function and line.", Icon::FLAME, 4),
];

const FORMATS: [&str; 19] = [
    "Perfolio bundles",
    "folded stacks",
    "perf script",
    "perf stat",
    "pprof",
    "speedscope",
    "Chrome traces",
    ".cpuprofile",
    "Callgrind and Cachegrind",
    "cProfile",
    "rustc and LLVM pass times",
    "rustc self-profiles",
    ".ninja_log",
    "Firefox Profiler and SP1",
    "Cranelift",
    "Miden",
    "Noir",
    "Wyvern",
    "joule-profiler",
];

/// A small flamegraph: each box's left edge, width and colour, row by row.
const PICTURE: [&[(u16, u16, u8)]; 6] = [
    &[(0, 400, 8)],
    &[(0, 226, 0), (228, 110, 1), (340, 60, 2)],
    &[(0, 138, 0), (140, 74, 4), (228, 72, 1), (302, 28, 5), (340, 42, 2)],
    &[(0, 88, 7), (90, 40, 0), (140, 48, 4), (228, 50, 6), (340, 20, 2)],
    &[(0, 56, 7), (58, 22, 3), (140, 24, 5), (228, 22, 6)],
    &[(0, 30, 3)],
];

fn picture() -> AnyView {
    let boxes = PICTURE.iter().zip(0u16..).flat_map(|(boxes, row)| {
        boxes.iter().map(move |&(x, width, colour)| {
            view! {
                <rect x=x y=row * 18 width=width height="16" rx="3"
                    fill=format!("var(--c{colour})") />
            }
        })
    });
    view! {
        <svg class="picture" viewBox="0 0 400 106" aria-hidden="true">
            {boxes.collect::<Vec<_>>()}
        </svg>
    }
    .into_any()
}

fn sample(app: App, (name, title, text, icon, colour): Sample) -> AnyView {
    view! {
        <li>
            <button type="button"
                on:click=move |_| app.open_address(&format!("samples/{name}.perfolio"))>
                <span class="tile" style=format!("background:var(--c{colour})")>{icon.view()}</span>
                <strong>{title}</strong>
                <span class="muted">{text}</span>
            </button>
        </li>
    }
    .into_any()
}

pub(super) fn view(app: App) -> AnyView {
    view! {
        {move || (*app.route.read() != Route::default()).then(|| view! { <div role="status">{note(true, AWAITS_FILE.into())}</div> })}
        <main class="start">
            <div>
                <div class="hero">
                    <div>
                        <h1>"Where the time went, in your program’s own terms"</h1>
                        <p class="lead">
                            "Perfolio is a profiler for compilers, virtual machines and provers. It joins passes, opcodes \
                             and guest code with native stacks, memory and waits: click a pass, and see the flamegraph of just that pass."
                        </p>
                    </div>
                    <div class="dropzone">
                        {picture()}
                        {button("button primary", Icon::OPEN, "Open a profile", act(|| super::header::pick(Placement::Alone)))}
                        <p class="muted">"or drop one anywhere. Drop two to compare them."</p>
                        <p class="private">{Icon::LOCK.view()}"Files never leave this machine."</p>
                    </div>
                </div>
                <section>
                    <h2>"Try a sample run"</h2>
                    <ul class="samples">{Vec::from(SAMPLES.map(|entry| sample(app, entry)))}</ul>
                </section>
                <div class="ways">
                    <section>
                        <h2>"Record your own"</h2>
                        <pre>
                            "perfolio record --open -- ./my-compiler input\nperfolio record --open --compiler-passes --heap -- make\nperfolio compare './old input' './new input'"
                        </pre>
                    </section>
                    <section>
                        <h2>"What it opens"</h2>
                        <ul class="formats">
                            {Vec::from(FORMATS.map(|format| view! { <li>{format}</li> }))}
                        </ul>
                    </section>
                </div>
            </div>
        </main>
    }
    .into_any()
}
