//! From instructions and chains of calls to the frames and stacks of a bundle.

use perfolio_bundle::{
    Builder, CUT_STACK, Frame, FrameId, FrameKind, MAX_STACK_DEPTH, StackId, StrId,
};

use crate::chains::{CUT, ChainId, Chains};
use crate::program::{InstructionId, OUTSIDE, Program};

const OUTSIDE_CODE: &str = "[code outside the ELF file]";

#[derive(Clone, Copy)]
pub(crate) struct Stack {
    pub(crate) id: StackId,
    depth: usize,
    /// Whether its outer frames are not known.
    pub(crate) is_cut: bool,
}

impl Stack {
    pub(crate) const EMPTY: Self = Self { id: StackId::EMPTY, depth: 0, is_cut: false };
}

pub(crate) struct Frames {
    /// By instruction, outermost first. Inlining makes several.
    of_instructions: Vec<Vec<FrameId>>,
    of_chains: Vec<Stack>,
    /// Whether a function had to be named by its address.
    pub(crate) lacks_names: bool,
}

impl Frames {
    pub(crate) fn new(program: &mut Program, chains: &Chains, builder: &mut Builder) -> Self {
        let outside = builder.named_frame(OUTSIDE_CODE, FrameKind::Marker);
        let id = builder.named_stack([CUT_STACK], FrameKind::Marker);
        let mut frames = Self {
            of_instructions: vec![vec![outside]],
            of_chains: vec![Stack::EMPTY, Stack { id, depth: 1, is_cut: true }],
            lacks_names: false,
        };
        for instruction in OUTSIDE + 1..program.instructions.len() as InstructionId {
            frames.add_instruction(program, instruction, builder);
        }
        for chain in &chains.list[CUT as usize + 1..] {
            let stack = frames.stack(chain.parent, chain.site, builder);
            frames.of_chains.push(stack);
        }
        frames
    }

    fn add_instruction(&mut self, program: &mut Program, id: InstructionId, builder: &mut Builder) {
        let mut frames = Vec::new();
        for function in program.functions(id).into_iter().rev() {
            self.lacks_names |= function.name.is_none();
            let by_address = || format!("[function at {:#x}]", program.instruction(id).function);
            let frame = Frame {
                name: builder.string(&function.name.unwrap_or_else(by_address)),
                module: None,
                defined_in: function.defined_in.map(|path| builder.string(&path)),
                file: function.file.map(|path| builder.string(&path)),
                line: function.line,
                kind: FrameKind::Guest,
                inlined: !frames.is_empty(),
                partial: Default::default(),
            };
            frames.push(builder.frame(frame));
        }
        self.of_instructions.push(frames);
    }

    /// The stack of an instruction under a chain. It has room for a precompile's frame.
    pub(crate) fn stack(&self, chain: ChainId, at: InstructionId, builder: &mut Builder) -> Stack {
        let frames = &self.of_instructions[at as usize];
        let mut stack = self.of_chains[chain as usize];
        if stack.depth + frames.len() >= MAX_STACK_DEPTH {
            stack = self.of_chains[CUT as usize];
        }
        for frame in frames {
            stack.id = builder.push(stack.id, *frame);
            stack.depth += 1;
        }
        stack
    }

    /// The name of the innermost function at an instruction, which may be an inlined one.
    pub(crate) fn function(&self, at: InstructionId, builder: &Builder) -> Option<StrId> {
        self.of_instructions[at as usize].last().map(|frame| builder.tables().frame(*frame).name)
    }
}
