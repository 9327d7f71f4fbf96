//! A `tracing` layer that turns spans into Perfolio's passes.
//!
//! ```
//! use tracing_subscriber::prelude::*;
//!
//! tracing_subscriber::registry().with(perfolio_tracing::layer()).init();
//! let _span = tracing::info_span!("type check", function = "main").entered();
//! ```

use std::cell::RefCell;
use std::fmt::{Debug, Write};

use perfolio_instrument::{Pass, is_enabled, pass, pass_on};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Field, Subscriber};
use tracing_subscriber::field::Visit;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/five-tools.md")]
struct Manual;

/// A pass cuts its subject here, and a field may be recorded again and again.
const MAX_SUBJECT_BYTES: usize = 1024;

thread_local! {
    static ENTERED: RefCell<Vec<(Id, Pass)>> = const { RefCell::new(Vec::new()) };
}

/// Times each entry into a span as a call of the pass with the span's name. Its fields are the subject.
///
/// A future's span is entered once for each poll, so its time waiting is not counted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassLayer;

/// The layer.
///
/// Cost: formatting each span's fields once, and a pass for each entry. While the instruments are
/// off, the layer does neither, but `tracing` still makes the spans: add it only if
/// [`perfolio_instrument::is_enabled`] to save that too.
pub fn layer() -> PassLayer {
    PassLayer
}

/// A span's fields as text, which becomes the subject of its pass.
#[derive(Default)]
struct FieldsText(String);

impl Visit for FieldsText {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if self.0.len() >= MAX_SUBJECT_BYTES {
            return;
        }
        let space = if self.0.is_empty() { "" } else { " " };
        // What a failing `Debug` wrote is still the best subject there is.
        let _ = write!(self.0, "{space}{field}={value:?}");
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for PassLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        self.on_record(id, &Record::new(attributes.values()), context);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if is_enabled()
            && !values.is_empty()
            && let Some(span) = context.span(id)
        {
            // A field's `Debug` may use this span, so it runs with the extensions unlocked.
            let mut subject = span.extensions_mut().remove::<FieldsText>().unwrap_or_default();
            values.record(&mut subject);
            span.extensions_mut().replace(subject);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if is_enabled()
            && let Some(span) = context.span(id)
        {
            let pass = match span.extensions().get::<FieldsText>() {
                Some(subject) => pass_on(span.name(), &subject.0),
                None => pass(span.name()),
            };
            // While the thread is being torn down the pass just ends here.
            let _ = ENTERED.try_with(|entered| entered.borrow_mut().push((id.clone(), pass)));
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let _ended = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            let position = entered.iter().rposition(|(own, _)| own == id)?;
            Some(entered.remove(position))
        });
    }
}
