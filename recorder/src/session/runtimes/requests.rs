//! Which of a runtime's files the user has asked for. Those are never deleted.

/// The variables from which runtimes take flags.
const FLAG_VARIABLES: [&str; 4] =
    ["NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// In doubt, a file counts as asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Requests {
    pub(super) node_map: bool,
    pub(super) node_dump: bool,
    pub(super) node_log: bool,
    pub(super) python_map: bool,
    pub(super) java_map: bool,
    pub(super) dotnet_files: bool,
}

impl Requests {
    /// Takes a process's arguments and its environment, of which we have `added` some parts.
    pub(super) fn of<'a>(
        arguments: impl Iterator<Item = &'a str>,
        environment: impl Iterator<Item = &'a str>,
        added: &[(&str, String)],
    ) -> Self {
        let mut requests = Self::default();
        for argument in arguments {
            requests.add_flag(argument);
        }
        for (name, value) in environment.filter_map(|assignment| assignment.split_once('=')) {
            let ours = added.iter().find(|(added, _)| *added == name);
            let theirs = ours.map_or(value.into(), |(_, ours)| value.replacen(ours, "", 1));
            if FLAG_VARIABLES.contains(&name) {
                for flag in theirs.split_whitespace() {
                    requests.add_flag(flag.trim_matches('"'));
                }
            } else if !theirs.is_empty() {
                requests.python_map |= name == "PYTHONPERFSUPPORT";
                requests.dotnet_files |= name.ends_with("_PerfMapEnabled");
            }
        }
        requests
    }

    fn add_flag(&mut self, flag: &str) {
        let flag = flag.replace('_', "-");
        self.node_map |= flag.contains("-perf-basic-prof");
        self.node_dump |= flag.contains("-perf-prof");
        let is_about_log = flag.starts_with("--log") && !flag.contains("level");
        let fills_log = is_about_log || flag == "--prof" || flag.starts_with("--prof-");
        self.node_log |= fills_log || self.node_map || self.node_dump;
        self.python_map |= flag == "perf" || flag.ends_with("Xperf");
        self.java_map |= flag.contains("DumpPerfMapAtExit") || flag == "Compiler.perfmap";
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_we_added_is_no_request_but_the_same_again_is() {
        let added = [("NODE_OPTIONS", "--perf-prof".into()), ("PYTHONPERFSUPPORT", "01".into())];
        let of = |arguments: &str, environment: [&str; 2]| {
            Requests::of(arguments.split(' '), environment.into_iter(), &added)
        };
        let ours = ["NODE_OPTIONS=--perf-prof", "PYTHONPERFSUPPORT=01"];
        assert_eq!(of("node job.js --log-level 3 --profile", ours), Requests::default());
        assert_eq!(of("node --prof", ours), Requests { node_log: true, ..Requests::default() });
        let both = of("job", ["NODE_OPTIONS=--perf-prof --perf_prof", "PYTHONPERFSUPPORT=1"]);
        assert!(both.node_dump && both.python_map && !both.node_map);
    }
}
