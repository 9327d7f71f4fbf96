//! The way in for the Noir adapter, which has the steps of an execution besides the artifact.

use std::io::Read;

use crate::error::Error;
use crate::formats::noir::{NoirArtifact, NoirSteps};
use crate::importer::Importer;
use crate::input::Input;

impl Importer {
    /// Reads a Noir artifact as [`Importer::add`] does, and adds a profile of the Brillig opcodes
    /// that one execution of it ran.
    pub fn add_noir_execution(
        &mut self,
        name: &str,
        mut artifact: impl Read,
        steps: &[NoirSteps],
    ) -> Result<(), Error> {
        let mut input = Input::open(&mut artifact).map_err(|fault| fault.in_file(name, None))?;
        self.read(name, &mut input, &NoirArtifact { steps })
    }
}
