//! GCC.

use perfolio_bundle::StackId;

use super::{RECORD, assert_nothing_is_left, checksums, processes_with, write};
use crate::harness::{as_each_user, stderr, succeed};

#[test]
fn gccs_table_belongs_to_its_process_and_is_said_not_to_be_joined() {
    as_each_user(|stage| {
        for name in ["a.cpp", "b.cpp"] {
            write(
                stage,
                name,
                "#include <vector>\nint size(std::vector<int> &all) { return all.size(); }\n",
            );
        }
        succeed(&mut stage.shell("g++ -g -c a.cpp"));
        let usual = checksums(stage, "a.o");
        let output =
            stage.run(&format!("{RECORD} -- sh -c 'g++ -g -c a.cpp; g++ -ftime-report -c b.cpp'"));
        assert_eq!(checksums(stage, "a.o"), usual);
        assert_eq!(
            stderr(&output).matches(" TOTAL ").count(),
            1,
            "only the user's own table is printed"
        );
        let recorded = stage.bundle();
        assert_eq!(processes_with(&recorded, "phase parsing"), ["cc1plus a.cpp", "cc1plus b.cpp"]);
        assert!(
            recorded
                .profile()
                .samples
                .iter()
                .all(|sample| sample.pass.is_none_or(|pass| pass == StackId::EMPTY))
        );
        let report = succeed(&mut stage.shell("perfolio report run.perfolio --format json"));
        let report: serde_json::Value = serde_json::from_str(&report).expect("it is JSON");
        let passes = report["passes"].as_array().expect("a list");
        assert!(
            passes.iter().all(|pass| pass.get("cpu_ns").is_some_and(|ns| ns.is_null())),
            "{passes:?}"
        );
        recorded.assert_notes("is not joined to the samples");
        assert_nothing_is_left(stage);
    });
}
