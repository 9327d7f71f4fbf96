//! From the text of a command to the words that are executed.

use std::env;
use std::ffi::OsString;

/// The words of two commands. A shell costs time, so it reads them only if one needs it, and then both.
pub(super) fn of_commands(commands: [&str; 2]) -> [Vec<OsString>; 2] {
    let needs_shell = !commands.into_iter().all(is_plain);
    commands.map(|command| match needs_shell {
        true => ["sh", "-c", command].map(OsString::from).into(),
        false => command.split(' ').filter(|word| !word.is_empty()).map(OsString::from).collect(),
    })
}

/// Whether a shell would only split it at its spaces, and start the program that the first word names.
fn is_plain(command: &str) -> bool {
    let is_ordinary = |letter: char| letter.is_alphanumeric() || " +,-./:=@_%".contains(letter);
    let program = command.split_whitespace().next().unwrap_or_default();
    let is_on_path = || {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path).any(|folder| folder.join(program).is_file())
    };
    command.chars().all(is_ordinary)
        && !program.contains('=')
        && (program.contains('/') || is_on_path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_both_commands_or_neither() {
        assert_eq!(of_commands(["./a  -O=2", "sh x"]), [["./a", "-O=2"], ["sh", "x"]]);
        for other in ["./a > x", "./a 'b c'", "N=1 ./a", "exit 1", "./a $X", "./a *.c", "./a\n./b"]
        {
            assert_eq!(of_commands(["./a", other]), [["sh", "-c", "./a"], ["sh", "-c", other]]);
        }
    }
}
