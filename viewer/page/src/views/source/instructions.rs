//! The pane of machine code.

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_analysis::annotate::{CodePage, SourcePlace};
use perfolio_analysis::units;
use perfolio_analysis::view::short_name;
use perfolio_bundle::Unit;

use super::focus::Focus;
use super::jumps::Jumps;
use super::scroller::Scroller;
use crate::widgets::{Binding, Icon, act, button, select};

/// What all rows of the pane need.
struct Rows {
    focus: Focus,
    page: Arc<CodePage>,
    unit: Unit,
    /// The path of the file in the other pane; empty for none.
    path: Signal<String>,
    /// The line of that file whose instructions are lit.
    lit_line: Memo<Option<u32>>,
    /// The row whose jumps stand out: where the marked one jumps to, or else that itself.
    marked_target: Memo<Option<usize>>,
    /// The greatest weight of any instruction.
    largest: u64,
}

pub(super) fn pane(
    focus: Focus,
    page: Arc<CodePage>,
    unit: Unit,
    path: Signal<String>,
    copy: AnyView,
) -> AnyView {
    let listing = &page.listing;
    let (count, hottest_loop) = (listing.instructions.len(), listing.hottest_loop);
    // For a moment, the focus may be in the listing that replaces this one.
    let marked = Memo::new(move |_| focus.row.get().filter(|row| *row < count));
    let scroller = Scroller::new(count);
    scroller.follow(move || {
        let row = marked.get()?;
        let around = hottest_loop.map(|found| found.first..=found.last);
        Some((row, around.filter(|rows| rows.contains(&row)).unwrap_or(row..=row)))
    });
    let heading = view! {
        <tr>
            <th scope="col" title="Each instruction's share of this code">"Self"</th>
            <th scope="col" class="line minor">"Address"</th>
            <th scope="col" class="jumps"><span class="unseen">"Jumps"</span></th>
            <th scope="col" class="code">"Instruction"</th>
            <th scope="col" class="origin minor">"Source"</th>
        </tr>
    };
    let (toolbar, summary) =
        (toolbar(focus, &page, path, copy), summary(focus, &page, &unit, path));
    let (for_chain, for_target) = (page.clone(), page.clone());
    let rows = Rows {
        focus,
        unit,
        path,
        lit_line: Memo::new(move |_| focus.pointed_line.get().or_else(|| focus.line(&path.read()))),
        marked_target: Memo::new(move |_| {
            marked.get().map(|row| for_target.listing.instructions[row].jumps_to.unwrap_or(row))
        }),
        largest: listing.instructions.iter().map(|row| row.own).max().unwrap_or(0),
        page: page.clone(),
    };
    let table = scroller.view("Instructions", heading.into_any(), move |range| {
        let jumps = Jumps::new(&rows.page.listing, &range);
        range.map(|row| rows.row(row, &jumps)).collect()
    });
    view! {
        <div class="pane assembly" on:mouseleave=move |_| focus.pointed_line.set(None)>
            {toolbar}
            {summary}
            {table}
            <ol class="chain" aria-label="Inline chain">
                {move || marked.get().map(|row| chain(focus, &for_chain, row))}
            </ol>
        </div>
    }
    .into_any()
}

fn toolbar(focus: Focus, page: &CodePage, path: Signal<String>, copy: AnyView) -> AnyView {
    let instructions = &page.listing.instructions;
    let mut hottest: Vec<usize> =
        (0..instructions.len()).filter(|row| instructions[*row].own > 0).collect();
    hottest.sort_by_key(|row| std::cmp::Reverse(instructions[*row].own));
    let next = act(move || {
        let at = hottest.iter().position(|row| Some(*row) == focus.row.get_untracked());
        if let Some(next) = hottest.get(at.map_or(0, |at| (at + 1) % hottest.len())) {
            focus.choose_row(*next, &path.get_untracked());
        }
    });
    let (function, part) = (page.function.clone(), page.part.clone());
    let binding = Binding {
        value: Memo::new(move |_| part.clone()),
        set: Callback::new(move |part: String| focus.choose_part(&function, &part)),
    };
    let parts =
        (page.parts.len() > 1).then(|| select("Part of the function", page.parts.clone(), binding));
    let title = if page.function == page.listing.function {
        page.function.clone()
    } else {
        format!("{}, inlined into {}", page.function, page.listing.function)
    };
    view! {
        <div class="toolbar single">
            <h2 class="clip" title=title.clone()>{title.clone()}</h2>
            <span class="spacer" />
            {parts}
            {button("button", Icon::DOWN, "Next hottest instruction", next)}
            {copy}
        </div>
    }
    .into_any()
}

/// What the code costs, and a way back to its hottest loop.
fn summary(focus: Focus, page: &CodePage, unit: &Unit, path: Signal<String>) -> AnyView {
    let listing = &page.listing;
    let facts = listing.facts(page.whole, unit);
    let hottest_loop = listing.hottest_loop.map(|found| {
        let label =
            format!("Hottest loop: {}", units::percent(units::share(found.own, listing.own)));
        view! {
            <button type="button" class="link" title=listing.loop_summary()
                on:click=move |_| focus.choose_row(found.first, &path.get_untracked())>
                {label}
            </button>
        }
    });
    view! {
        <p class="about"><span class="muted clip" title=facts.clone()>{facts.clone()}</span>{hottest_loop}</p>
    }
    .into_any()
}

/// The functions that a row was compiled from, innermost first. Each leads to its line.
fn chain(focus: Focus, page: &Arc<CodePage>, row: usize) -> Vec<AnyView> {
    let item = |place: &SourcePlace| {
        let (name, line) = (short_name(&place.function), place.file_and_line());
        let line = if page.is_embedded(place) {
            let (page, place) = (page.clone(), place.clone());
            let follow = move |_| focus.choose_place(&page, row, Some(&place));
            view! { <button type="button" class="link" on:click=follow>{line}</button> }.into_any()
        } else {
            view! { <span class="muted">{line}</span> }.into_any()
        };
        view! { <li title=place.function.clone()>{name}" "{line}</li> }.into_any()
    };
    page.listing.origin(row).places.iter().map(item).collect()
}

impl Rows {
    fn row(&self, row: usize, jumps: &Jumps) -> AnyView {
        let Self { focus, path, lit_line, .. } = *self;
        let listing = &self.page.listing;
        let (instruction, origin) = (&listing.instructions[row], listing.origin(row));
        let own = Some(instruction.own).filter(|own| *own > 0);
        let heat = own.map(|own| format!("--heat:{:.3}", units::share(own, self.largest).sqrt()));
        let (mnemonic, operands) =
            instruction.text.split_once(' ').unwrap_or((&instruction.text, ""));
        let target = instruction.target.as_ref().map(|target| {
            view! { <span class="target" title=target.clone()>{short_name(target)}</span> }
        });
        let chain = origin.inline_chain(usize::MAX);
        let source: Vec<String> = origin.line().into_iter().chain(chain.clone()).collect();
        let is_in_loop =
            listing.hottest_loop.is_some_and(|found| (found.first..=found.last).contains(&row));
        let jumps_to = instruction.jumps_to;
        let (for_light, for_pointer) = (self.page.clone(), self.page.clone());
        let is_lit = move || {
            let origin = for_light.listing.origin(row);
            lit_line.get().is_some_and(|line| origin.is_from(&path.read(), Some(line)))
        };
        let point = move |_| {
            focus.pointed_line.set(for_pointer.listing.origin(row).line_in(&path.read_untracked()));
        };
        view! {
            <tr aria-current=move || (focus.row.get() == Some(row)).then_some("true")
                class:lit=is_lit class:looping=is_in_loop class:foreign=!origin.is_annotated()
                on:mouseenter=point
                on:click=move |_| focus.choose_row(row, &path.get_untracked())
                on:dblclick=move |_| focus.choose_row(jumps_to.unwrap_or(row), &path.get_untracked())>
                <td class="number" title=own.map(|own| units::amount_with_unit(own, &self.unit))>
                    {own.map(|own| units::percent(units::share(own, listing.own)))}
                </td>
                <td class="number line minor">{format!("{:x}", instruction.address)}</td>
                <td class="jumps">{jumps.view(row, self.marked_target)}</td>
                <td class="code" style=heat>{format!("{mnemonic:6} {operands}")}{target}</td>
                <td class="origin minor" title=chain>{source.join(" · ")}</td>
            </tr>
        }
        .into_any()
    }
}
