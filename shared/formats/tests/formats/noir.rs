use perfolio_formats::{Importer, NoirSteps};
use serde_json::Value;

use crate::support::{Imported, assert_refused, bytes, import, text, try_import};

const ACCENTS: &str = "seed-tools/noir-accents.beta26.json";
const LEDGER: &str = "seed-tools/noir-ledger.beta26.json";

#[test]
fn opcodes_lie_under_their_source_and_the_source_is_kept() {
    let imported = import(bytes(ACCENTS));
    assert_eq!(
        imported.stacks(1),
        ["acir::arithmetic 1", "main.nr:3:5::x * x * x|acir::arithmetic 1"]
    );
    assert!(imported.stacks(2).contains(&"brillig::field::fdiv 1".to_owned()));
    let (tables, source) = (imported.session.tables(), &imported.session.bundle().sources()[0]);
    let frame = tables
        .frames()
        .iter()
        .find(|frame| tables.string(frame.name) == "main.nr:8:12::cube(x)")
        .unwrap();
    assert_eq!((frame.file, frame.line), (Some(source.path), Some(8)));
    assert!(source.text.contains("ゼロは不可"));
    let opcodes: u64 = imported.totals().iter().map(|(_, total)| total).sum();
    assert_eq!(imported.run().ops.iter().map(|row| row.count).sum::<u64>(), opcodes);
}

#[test]
fn brillig_procedures_are_frames() {
    assert!(
        import(bytes(LEDGER))
            .stacks(1)
            .iter()
            .any(|stack| stack.starts_with("procedure::ArrayCopy|brillig::"))
    );
}

#[test]
fn files_of_one_name_stay_apart() {
    let stacks = import(text(LEDGER).replace("src/util.nr", "lib/main.nr")).stacks(0).concat();
    assert!(stacks.contains("src/main.nr:42:34::isqrt(total)") && stacks.contains("|lib/main.nr:"));
}

#[test]
fn gates_join_their_artifact_in_either_order() {
    let (artifact, gates) = (
        ("a.json", &bytes(ACCENTS)[..]),
        ("g.json", &bytes("written/noir-accents.gates.json")[..]),
    );
    for files in [[artifact, gates], [gates, artifact]] {
        let imported = try_import(&files).unwrap();
        assert_eq!(imported.session.run_labels(), ["a.json"]);
        assert_eq!(
            imported.totals()[..3],
            [("gates: main", 26), ("gates: cube", 9), ("acir: main", 6)]
        );
        assert!(
            imported.stacks(0).contains(&"main.nr:8:12::cube(x)|acir::acir_call 10".to_owned())
        );
    }
    let old = try_import(&[("old", &bytes("seed-tools/noir-accents.beta3.json")), gates]).unwrap();
    assert_eq!(old.totals()[..2], [("gates: main", 26), ("gates: cube", 9)]);
    import(gates.1).assert_warnings(&["together with its artifact"]);
    let error = try_import(&[("ledger", &bytes(LEDGER)), gates]).err().unwrap().to_string();
    assert!(
        error.starts_with("g.json: ") && error.contains("[6, 2]") && error.contains("[95]"),
        "{error}"
    );
}

#[test]
fn executed_steps_expand_each_call() {
    let steps = [NoirSteps { brillig_function: 0, call_stack: vec![48, 124], count: 7 }];
    let mut importer = Importer::new();
    importer.add_noir_execution("ledger", &bytes(LEDGER)[..], &steps).unwrap();
    let imported = Imported::new(importer).unwrap();
    assert_eq!(imported.totals()[0], ("executed: reverse_hint", 7));
    assert!(
        imported.stacks(0)[0].starts_with("main.nr:")
            && imported.stacks(0)[0].ends_with("|procedure::ArrayCopy|brillig::load 7")
    );
    assert_eq!(imported.run().ops.len(), 1);
}

#[test]
fn a_contract_has_a_profile_for_each_function() {
    let mut function: Value = serde_json::from_slice(&bytes(ACCENTS)).unwrap();
    function["name"] = "transfer".into();
    let contract = serde_json::json!({"noir_version": "1", "file_map": function["file_map"], "functions": [function]});
    assert_eq!(import(contract.to_string()).totals()[0], ("acir: transfer", 6));
}

#[test]
fn damage_names_its_field() {
    let artifact = text(ACCENTS);
    assert_refused(artifact.replace("H4sI", "H4s!"), &["bytecode is not base64"]);
    assert_refused(artifact.replace("zZLNjoQg", "////////"), &["debug_symbols"]);
    import(artifact.replace("\"52\"", "\"53\"")).assert_warnings(&["no source text"]);
}

/// The two files hold the same program, written again by the `acir` crate.
#[test]
fn all_three_encodings_of_bytecode_agree() {
    let compact = import(bytes(LEDGER));
    for encoding in ["named", "tagged"] {
        let other = import(bytes(&format!("written/noir-ledger.{encoding}.json")));
        assert_eq!(other.report["profiles"], compact.report["profiles"], "{encoding}");
    }
}
