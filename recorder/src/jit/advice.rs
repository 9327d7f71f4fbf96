//! Telling the user how to get names, where much time is in unnamed generated code or in an
//! interpreter's loop.

use hashbrown::HashMap;
use perfolio_bundle::{Frame, Run, Tables};

/// What a frame of generated code without a name is called.
pub(crate) const UNNAMED: &str = "[jit]";
/// Less of a profile than this is not worth another recording.
const NOTABLE: f64 = 0.1;
/// The first version of Python that can name its functions.
const FIRST_PYTHON: (u32, u32) = (3, 12);
const ADD_FLAG: &str = "To name them, record with `perfolio record --jit -- COMMAND`.";

/// Whether `--jit` could help.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Switching {
    On,
    Off,
    /// We did not start the program.
    Impossible,
}

/// What a stack holds.
#[derive(Clone, Copy, Default)]
struct Signs<'a> {
    unnamed_code: bool,
    node_interpreter: bool,
    /// The file name of the binary that holds Python's loop.
    python: Option<&'a str>,
    python_names: bool,
}

/// Whose functions lack their names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Runtime {
    Node,
    Python { old_version: Option<(u32, u32)> },
    Java,
    Dotnet,
    Other,
}

pub(crate) fn advise(run: &mut Run, tables: &Tables, switching: Switching) {
    let Some(profile) = run.profiles.first() else { return };
    let mut signs = vec![Signs::default()];
    for (_, parent, frame) in tables.stacks() {
        signs.push(signs[parent.index()].with(tables.frame(frame), tables));
    }
    let (mut weights, mut total) = (HashMap::<Runtime, f64>::new(), 0.0);
    for sample in profile.samples.iter() {
        total += sample.weight as f64;
        let thread = sample.thread.and_then(|thread| run.threads.get(thread.index()));
        let process = thread.map_or("", |thread| &thread.process);
        if let Some(runtime) = signs[sample.stack.index()].runtime(process, switching) {
            *weights.entry(runtime).or_default() += sample.weight as f64;
        }
    }
    let mut notable: Vec<_> = weights.into_iter().filter(|(_, it)| it / total >= NOTABLE).collect();
    notable.sort_by_key(|(runtime, _)| *runtime);
    for (runtime, weight) in notable {
        let (percent, functions) = (100.0 * weight / total, runtime.functions());
        let remedy = runtime.remedy(switching);
        run.warn(format!(
            "{percent:.0}% of the samples are in {functions} that have no names. {remedy}"
        ));
    }
}

impl<'a> Signs<'a> {
    fn with(mut self, frame: &Frame, tables: &'a Tables) -> Self {
        match tables.string(frame.name) {
            UNNAMED => self.unnamed_code = true,
            "Builtins_InterpreterEntryTrampoline" | "Builtin:InterpreterEntryTrampoline" => {
                self.node_interpreter = true;
            }
            "_PyEval_EvalFrameDefault" | "PyEval_EvalFrameEx" => {
                let module = frame.module.map_or("", |module| tables.string(module));
                self.python = module.rsplit('/').next();
            }
            name if name.starts_with("py::") => self.python_names = true,
            _ => {}
        }
        self
    }

    fn runtime(self, process: &str, switching: Switching) -> Option<Runtime> {
        if let Some(binary) = self.python.filter(|_| !self.python_names) {
            let old_version = python_version(binary).filter(|version| *version < FIRST_PYTHON);
            return Some(Runtime::Python { old_version });
        }
        // Even with `--jit`, a few of node's own functions run in the shared interpreter.
        if self.node_interpreter && switching != Switching::On {
            return Some(Runtime::Node);
        }
        self.unnamed_code.then(|| match process.split(' ').next() {
            Some("node" | "nodejs") => Runtime::Node,
            Some("java" | "javac") => Runtime::Java,
            Some("dotnet") => Runtime::Dotnet,
            _ => Runtime::Other,
        })
    }
}

impl Runtime {
    fn functions(self) -> &'static str {
        match self {
            Self::Node => "JavaScript functions",
            Self::Python { .. } => "Python functions",
            Self::Java => "Java methods",
            Self::Dotnet => ".NET methods",
            Self::Other => "generated functions",
        }
    }

    fn remedy(self, switching: Switching) -> String {
        let by_hand = match self {
            Self::Python { old_version: Some((major, minor)) } => {
                return format!(
                    "Python {major}.{minor} is too old to name them: use 3.12 or later, with `perfolio record --jit`."
                );
            }
            Self::Other if switching == Switching::Off => {
                return "Try `perfolio record --jit -- COMMAND`, or have the runtime write a perf map or a jitdump.".into();
            }
            Self::Other => return "Have the runtime write a perf map or a jitdump.".into(),
            _ if switching == Switching::Off => return ADD_FLAG.into(),
            Self::Node => "node --perf-basic-prof --interpreted-frames-native-stack",
            Self::Python { .. } => "python -X perf",
            Self::Java => {
                "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
            }
            Self::Dotnet => "DOTNET_PerfMapEnabled=1 dotnet",
        };
        match switching {
            Switching::On => {
                format!("`--jit` did not reach this runtime: start it as `{by_hand}`.")
            }
            _ => format!("To name them, start the program as `{by_hand}`."),
        }
    }
}

/// Of `python3.11` or `libpython3.11.so.1.0`.
fn python_version(binary: &str) -> Option<(u32, u32)> {
    let mut numbers = binary.split_once("python")?.1.split(|letter: char| !letter.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
