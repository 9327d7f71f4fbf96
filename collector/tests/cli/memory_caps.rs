//! Small inputs that stand for very much text are handled in little memory, or refused at once.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use perfolio_bundle::{
    Builder, Effort, FrameKind, Profile, ProfileKind, Run, Sample, StackId, Unit,
};

use crate::Desk;

const CAP_KB: usize = 400_000;

/// Gives the exit status and the messages.
fn run_capped(desk: &Desk, line: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -v {CAP_KB} && exec \"$0\" {line}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_perfolio")]).current_dir(desk.path(""));
    let output = command.stdout(Stdio::null()).output().expect("sh runs");
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[track_caller]
fn succeeds(desk: &Desk, line: &str) {
    let (status, messages) = run_capped(desk, line);
    assert_eq!(status, Some(0), "{line}: {messages}");
}

fn desk_with(make: impl FnOnce(&mut Builder) -> Vec<Profile>) -> Desk {
    let (desk, mut builder) = (Desk::new(), Builder::new());
    let run = Run { profiles: make(&mut builder), ..Run::default() };
    let bundle = builder.finish(vec![run]).expect("it is valid");
    desk.write("in", bundle.to_bytes(Effort::Quick).expect("it is within the limits"));
    desk
}

fn profile(name: &str, stacks: impl IntoIterator<Item = StackId>) -> Profile {
    let samples = stacks.into_iter().map(|stack| Sample::new(stack, 1)).collect();
    Profile { samples, ..Profile::new(name, Unit::count(), ProfileKind::Sampled) }
}

/// Each stack of a function that calls itself.
fn nested(builder: &mut Builder, name_bytes: usize, depth: usize) -> Vec<StackId> {
    let (frame, mut stack) =
        (builder.named_frame(&"x".repeat(name_bytes), FrameKind::Native), StackId::EMPTY);
    let deeper = |_| {
        stack = builder.push(stack, frame);
        stack
    };
    (0..depth).map(deeper).collect()
}

#[test]
fn one_deep_stack_of_a_long_name_is_streamed() {
    let desk = desk_with(|builder| vec![profile("p", nested(builder, 30_000, 15_000).pop())]);
    for format in ["folded", "svg", "pprof", "speedscope"] {
        succeeds(&desk, &format!("export in --format {format}"));
    }
    succeeds(&desk, "report in --callers xx --callees xx");
}

#[test]
fn terabytes_of_text_are_refused_with_the_limit_and_an_svg_is_drawn() {
    let desk = desk_with(|builder| vec![profile("p", nested(builder, 30_000, 20_000))]);
    for format in ["folded", "parquet -o out"] {
        let (status, messages) = run_capped(&desk, &format!("export in --format {format}"));
        assert!(status == Some(2) && messages.contains("the limit is 16.0 GB"), "{messages}");
    }
    succeeds(&desk, "export in --format svg");
}

#[test]
fn thousands_of_profiles_go_into_pprof() {
    let desk = desk_with(|builder| {
        let one = |name: String| profile(&name, [builder.named_stack([&*name], FrameKind::Native)]);
        (0..7200).map(|at| format!("p{at}")).map(one).collect()
    });
    succeeds(&desk, "export in -o out.pb.gz");
}

#[test]
fn long_names_are_held_at_most_twice() {
    let desk = desk_with(|builder| {
        let long = |at| {
            builder.named_stack([&*(format!("{at}") + &"x".repeat(1_000_000))], FrameKind::Native)
        };
        vec![profile("p", (0..130).map(long))]
    });
    succeeds(&desk, "report in");
    succeeds(&desk, "share in");
}
