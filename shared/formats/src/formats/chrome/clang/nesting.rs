//! Where LLVM usually runs a pass, told from its name. This places calls that have no span.

/// The passes that only run other passes, outermost first, each with those that it lies in. All
/// are the starts of names.
const RUNNERS: [(&str, &[&str]); 16] = [
    ("Backend", &["ExecuteCompiler"]),
    ("Optimizer", &["Backend"]),
    ("ModuleInlinerWrapperPass", &["Optimizer"]),
    ("ModuleToPostOrderCGSCCPassAdaptor", &["ModuleInlinerWrapperPass"]),
    ("DevirtSCCRepeatedPass", &["ModuleToPostOrderCGSCCPassAdaptor"]),
    ("PassManager<LazyCallGraph", &["DevirtSCCRepeatedPass"]),
    ("CGSCCToFunctionPassAdaptor", &["PassManager<LazyCallGraph", "DevirtSCCRepeatedPass"]),
    ("ModuleToFunctionPassAdaptor", &["Optimizer"]),
    ("PassManager<Function", &["CGSCCToFunctionPassAdaptor", "ModuleToFunctionPassAdaptor"]),
    ("FunctionToLoopPassAdaptor", &["PassManager<Function"]),
    ("PassManager<Loop", &["FunctionToLoopPassAdaptor"]),
    ("CodeGenPasses", &["Backend"]),
    ("OptModule", &["CodeGenPasses"]),
    ("OptFunction", &["OptModule"]),
    ("RunPass", &["OptFunction"]),
    ("RunLoopPass", &["RunPass"]),
];

/// What kind of work a pass is. The outer kinds come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// Its position in [`RUNNERS`].
    Runner(usize),
    /// A pass of LLVM's optimiser.
    Transform,
    /// What such a pass asks to be computed.
    Analysis,
    /// A step of clang itself, or of another program.
    Other,
}

impl Role {
    pub(super) fn of(name: &str) -> Self {
        // Up to LLVM 15 the arguments of a template have their namespace.
        let name = name.replace("llvm::", "");
        let outside_brackets = name.split('<').next().unwrap_or("");
        if let Some(position) = RUNNERS.iter().position(|(start, _)| name.starts_with(start)) {
            Self::Runner(position)
        } else if outside_brackets.ends_with("Pass") || outside_brackets.ends_with("Wrapper") {
            Self::Transform
        } else if crate::reader::timing::is_llvm_analysis(&name) {
            Self::Analysis
        } else {
            Self::Other
        }
    }

    /// How unlikely a call of this role is to lie directly in a pass of the role `parent`, from 0.
    /// `in_frontend` is whether that parent is clang's `Frontend` or lies in it.
    pub(super) fn distance(self, parent: Self, in_frontend: bool) -> u8 {
        let runner = |position: usize| RUNNERS[position].0;
        match (self, parent) {
            (Self::Runner(own), Self::Runner(outer)) if RUNNERS[own].1.contains(&runner(outer)) => {
                0
            }
            (Self::Transform, Self::Runner(outer)) => match runner(outer) {
                "PassManager<Function" => 0,
                "Backend" | "CodeGenPasses" | "OptModule" | "OptFunction" => 2,
                "RunPass" | "RunLoopPass" => 3,
                _ => 1,
            },
            (Self::Analysis, Self::Transform) => 0,
            (Self::Other, _) if in_frontend => 0,
            (Self::Other, _) | (_, Self::Other) => 4,
            _ => 3,
        }
    }
}
