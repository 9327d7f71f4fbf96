//! Machine code and the samples of each instruction, as `report --annotate` shows them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::harness::{Stage, as_each_user, as_root, stderr, succeed};

const SOURCE: &str = include_str!("../../../tests/workloads/loops.c");

fn annotate(stage: &Stage, arguments: &str) -> Value {
    let json = succeed(&mut stage.shell(&format!("perfolio report --format json {arguments}")));
    serde_json::from_str(&json).expect("it is JSON")
}

fn refusal(stage: &Stage, arguments: &str) -> String {
    let output = stage.run(&format!("perfolio report run.perfolio {arguments}"));
    assert!(!output.status.success() && output.stdout.is_empty());
    stderr(&output)
}

fn instructions(annotation: &Value) -> &[Value] {
    annotation["code"][0]["instructions"].as_array().expect("it has machine code")
}

fn number(hex: &Value) -> u64 {
    u64::from_str_radix(&hex.as_str().expect("an address")[2..], 16).expect("an address")
}

fn hottest_loop(annotation: &Value) -> Vec<&Value> {
    let found = &annotation["code"][0]["hottest_loop"];
    assert!(found["share"].as_f64() > Some(0.5), "{annotation}");
    let addresses = number(&found["first"])..=number(&found["last"]);
    instructions(annotation)
        .iter()
        .filter(|one| addresses.contains(&number(&one["address"])))
        .collect()
}

/// The line of the workload that has this comment.
fn line_of(comment: &str) -> usize {
    SOURCE.lines().position(|line| line.ends_with(comment)).expect("the comment is there") + 1
}

fn targets(annotation: &Value) -> Vec<&str> {
    instructions(annotation).iter().filter_map(|one| one["target"].as_str()).collect()
}

#[test]
fn the_hottest_loop_has_its_lines_and_inline_chain_though_the_job_deletes_its_binary() {
    as_each_user(|stage| {
        stage.build("loops", "-g");
        for sampler in ["perf", "trace"] {
            stage.record(&format!(
                "--assembly --sampler {sampler} sh -c 'cp loops gone; ./gone 150; rm gone'"
            ));
            let churn = annotate(stage, "run.perfolio --annotate churn");
            let body = hottest_loop(&churn);
            assert_eq!(body[body.len() - 1]["jumps_to"], body[0]["address"]);
            let multiply = body.iter().find(|one| one["text"].as_str().unwrap().contains("mul"));
            let chain = &multiply.expect("the loop multiplies")["inline_chain"];
            assert!(chain[0]["function"] == "mix" && chain[0]["line"] == line_of("MIX"));
            assert!(chain[1]["function"] == "churn" && chain[1]["line"] == line_of("HEAVY"));
            assert!(targets(&churn).contains(&"tell") && targets(&churn).contains(&"puts@plt"));
            let mix = annotate(stage, "run.perfolio --annotate mix");
            assert_eq!(mix["code"][0]["instructions"], churn["code"][0]["instructions"]);
        }
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn calls_through_the_offset_table_are_named() {
    as_root(|stage| {
        stage.build("loops", "-fno-plt");
        stage.record("--assembly ./loops 50");
        assert!(targets(&annotate(stage, "run.perfolio --annotate churn")).contains(&"puts"));
    });
}

#[test]
fn a_stripped_binary_has_the_same_loop_under_its_own_name() {
    as_root(|stage| {
        stage.build("loops", "");
        let addresses = |name: &str| {
            stage.record("--assembly ./loops 100");
            let annotation = annotate(stage, &format!("run.perfolio --annotate '{name}'"));
            Vec::from_iter(hottest_loop(&annotation).iter().map(|one| number(&one["address"])))
        };
        let named = addresses("churn");
        succeed(&mut stage.shell("strip loops"));
        assert_eq!(addresses("[loops]"), named);
    });
}

#[test]
fn generated_code_of_node_has_its_loop_and_lines() {
    as_root(|stage| {
        if !stage.can("node --version") {
            return;
        }
        let job = "function spin(turns) {\n  let sum = 0;\n  for (let i = 0; i < turns; i++) sum = Math.imul(sum, 31) + i | 0;\n  return sum;\n}\n\
                   for (let i = 0; i < 6000 || performance.now() < 1300; i++) spin(100000);\n";
        std::fs::write(stage.path("job.js"), job).unwrap();
        let recorded = stage.record("--jit --assembly node --no-turbo-inlining job.js");
        // The job outlasts the first checkpoint, when node has not yet written its code.
        let notes = &recorded.run().notes;
        assert!(!notes.iter().any(|note| note.text.contains("in no jitdump")), "{notes:?}");
        let spin = annotate(stage, "run.perfolio --annotate spin");
        let body = hottest_loop(&spin);
        let multiply = body.iter().find(|one| one["text"].as_str().unwrap().contains("mul"));
        assert_eq!(multiply.expect("the loop multiplies")["line"], 3, "{body:?}");
    });
}

#[test]
fn functions_of_one_name_have_their_own_instructions() {
    as_root(|stage| {
        for (name, step) in [("a", "sink * sink"), ("b", "sink / turns")] {
            let text = format!(
                "static volatile long sink;\n\
                 __attribute__((noinline)) static void work(long turns) {{ for (; turns; turns--) sink = {step}; }}\n\
                 void {name}(long turns) {{ work(turns); }}\n"
            );
            std::fs::write(stage.path(&format!("{name}.c")), text).unwrap();
        }
        let main = "void a(long), b(long); int main() { a(50000000); b(20000000); }";
        succeed(
            &mut stage.shell(&format!("echo '{main}' >main.c; cc -O2 -g a.c b.c main.c -o both")),
        );
        stage.record("--assembly ./both");
        let refused = refusal(stage, "--annotate work");
        for (label, mnemonic) in [("work (a.c)", "mul"), ("work (b.c)", "div")] {
            assert!(refused.contains(label), "{refused}");
            let work = annotate(stage, &format!("run.perfolio --annotate '{label}'"));
            assert_eq!(work["code"].as_array().unwrap().len(), 1);
            assert!(
                hottest_loop(&work)
                    .iter()
                    .any(|one| one["text"].as_str().unwrap().contains(mnemonic))
            );
        }
    });
}

#[test]
fn it_follows_the_selection_in_every_format() {
    as_root(|stage| {
        stage.build("loops", "-g");
        stage.record("--assembly --phase-tokens --repeat 2 ./loops 150");
        for (phase, comment) in [("START -> __SECOND__", "FIRST"), ("__SECOND__ -> END", "SECOND")]
        {
            let arguments = format!("run.perfolio --annotate either --phase '{phase}'");
            let either = annotate(stage, &arguments);
            assert_eq!(either["code"].as_array().unwrap().len(), 1, "the repeats add up");
            let body = hottest_loop(&either);
            assert!(body.iter().all(|one| one["line"] == line_of(comment)), "{body:?}");
            for format in ["table", "markdown", "csv"] {
                let text = succeed(
                    &mut stage.shell(&format!("perfolio report {arguments} --format {format}")),
                );
                let marked = text.lines().filter(|line| line.contains('*') && line.contains("0x"));
                assert_eq!(marked.count(), body.len(), "{text}");
            }
        }
    });
}

#[test]
fn without_machine_code_there_are_lines_or_a_reason() {
    as_root(|stage| {
        stage.build("loops", "-g");
        let plain = stage.record("./loops 50");
        assert!(plain.0.tables().codes().is_empty() && !plain.profile().samples.have_positions());
        assert!(refusal(stage, "--annotate churn").contains("record with --assembly"));

        stage.record("--sources ./loops 50");
        let churn = annotate(stage, "run.perfolio --annotate churn");
        assert_eq!(churn["code"], Value::Array(Vec::new()));
        let heavy =
            churn["lines"].as_array().unwrap().iter().find(|line| line["line"] == line_of("HEAVY"));
        assert!(heavy.unwrap()["text"].as_str().unwrap().contains("mix(value + turn)"));
        assert_eq!(annotate(stage, "run.perfolio --annotate chur")["function"], "churn");
        assert!(refusal(stage, "--annotate churm").contains("it has `churn`"));

        stage.record("--assembly ./loops 50");
        assert!(refusal(stage, "--annotate main").contains("in the functions that it calls"));
        succeed(
            &mut stage
                .shell("perfolio import --redact run.perfolio -o clean; mv clean run.perfolio"),
        );
        assert!(stage.bundle().0.tables().codes().is_empty());
    });
}

#[test]
fn shares_agree_with_perf_annotate_on_the_same_file() {
    as_root(|stage| {
        if !stage.can("perf --version && objdump --version") {
            return;
        }
        stage.build("loops", "-g");
        succeed(&mut stage.shell("perf record -q -N -e cpu-clock -g -o perf.data ./loops 300"));
        let text =
            succeed(&mut stage.shell("perf annotate -i perf.data --stdio --no-source -s churn"));
        // An instruction's line is `PERCENT : ADDRESS: TEXT`.
        let share_at = |line: &str| {
            let mut fields = line.split(':').map(str::trim);
            let percent: f64 = fields.next()?.parse().ok()?;
            Some((u64::from_str_radix(fields.next()?, 16).ok()?, percent / 100.0))
        };
        let perfs: BTreeMap<u64, f64> = text.lines().filter_map(share_at).collect();
        assert!(perfs.values().filter(|share| **share > 0.0).count() > 2, "{text}");

        succeed(&mut stage.shell("perfolio import --assembly perf.data -o run.perfolio"));
        let direct = annotate(stage, "perf.data --annotate churn");
        std::fs::remove_file(stage.path("loops")).unwrap();
        let churn = annotate(stage, "run.perfolio --annotate churn");
        assert_eq!(direct["code"], churn["code"]);
        assert_eq!(instructions(&churn).len(), perfs.len());
        for one in instructions(&churn) {
            let difference = one["share"].as_f64().unwrap() - perfs[&number(&one["address"])];
            assert!(difference.abs() < 0.0001, "{one}\n{text}");
        }
    });
}
