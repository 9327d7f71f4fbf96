use crate::support::{as_log, assert_refused, import, text};

const HEADER: &str = "fun_name,call_id,total_calls,num_args,unique_evals,total_evals\n";

#[test]
fn a_file_saved_by_a_spreadsheet_or_a_log_reads_the_same() {
    let file = text("seed-tools/wyvern-quirks.csv");
    let resave = |delimiter: &str, quote: &str| {
        let row = |line: &str| {
            line.split(',')
                .chain(std::iter::repeat(""))
                .take(84)
                .map(|cell| format!("{quote}{cell}{quote}"))
                .collect::<Vec<_>>()
                .join(delimiter)
        };
        format!("Profile of Monday\n\n{}", file.lines().map(row).collect::<Vec<_>>().join("\r\n"))
    };
    for saved in [
        resave(",", ""),
        resave(";", "\""),
        resave("\t", ""),
        file.replace(",\n", "\n"),
        as_log(&file),
    ] {
        assert_eq!(import(saved).report["callsites"], import(&file).report["callsites"]);
    }
}

#[test]
fn only_the_runtimes_own_files_are_corrected() {
    let true_counts = format!("{HEADER}main,3,5,2,5,2,5,4,\n");
    assert_eq!(import(&true_counts).report["callsites"][0]["calls"], 5);
    assert_eq!(
        import(true_counts + &text("seed-tools/wyvern-threshold.csv")).report["callsites"][0]["calls"],
        10
    );
}

#[test]
fn bad_rows_are_refused_with_their_line() {
    assert_refused(
        format!("{HEADER}main,3,5,2,5,2,5,\n"),
        &["line 2", "num_args is 2, but 3 counts"],
    );
    assert_refused(format!("{HEADER}main,3,many,0,\n"), &["line 2", "total_calls is `many`"]);
    assert_refused(format!("{HEADER}\"main,3,5,0,\n"), &["line 2", "quote"]);
    assert_refused(HEADER, &["no data"]);
}
