//! The command line that build scripts run once for each shader. Setting up the parser would take a tenth of its time.

use std::ffi::OsString;

use super::OptArgs;

/// The options of `prismc opt -O FILE -o OUT`, if the command line is just that.
pub fn usual_opt(arguments: &[OsString]) -> Option<OptArgs> {
    let [_, command, optimize, file, output_flag, output] = arguments else { return None };
    let is_name = |word: &OsString| word.as_encoded_bytes().first().is_some_and(|&first| first != b'-');
    (command == "opt" && optimize == "-O" && output_flag == "-o" && is_name(file) && is_name(output)).then(|| OptArgs {
        optimize: true,
        file: file.into(),
        output: output.into(),
        ..OptArgs::default()
    })
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::args::{Command, CommandLine};

    #[test]
    fn it_agrees_with_the_parser_and_leaves_it_all_else() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let usual = words("prismc opt -O a.spv -o b.spv");
        let Command::Opt(parsed) = CommandLine::parse_from(&usual).command else { panic!("another command") };
        assert_eq!(usual_opt(&usual), Some(parsed));
        for other in ["prismc opt -O --help -o b.spv", "prismc opt -O a.spv -o --link", "prismc opt -O  -o b.spv"] {
            assert_eq!(usual_opt(&words(other)), None, "{other}");
        }
    }
}
