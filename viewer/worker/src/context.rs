//! What a query can reach, and the traits by which it is answered.

use perfolio_viewer_protocol::Query;
use web_sys::Blob;

use crate::document::Document;

/// What a query can reach.
#[derive(Default)]
pub(crate) struct Context {
    pub(crate) document: Option<Document>,
    /// The files attached to the query.
    pub(crate) attached: Vec<Blob>,
    /// The file to attach to the answer.
    pub(crate) produced: Option<Blob>,
}

impl Context {
    pub(crate) fn document(&self) -> Result<&Document, String> {
        self.document.as_ref().ok_or_else(|| "No profile is open.".into())
    }
}

/// A query that may fail, or that deals with files.
pub(crate) trait Handle: Query {
    fn handle(self, context: &mut Context) -> Result<Self::Answer, String>;
}

/// A query that only looks at the open document.
pub(crate) trait Answer: Query {
    fn answer(self, document: &Document) -> Self::Answer;
}

impl<Q: Answer> Handle for Q {
    fn handle(self, context: &mut Context) -> Result<Self::Answer, String> {
        Ok(self.answer(context.document()?))
    }
}
