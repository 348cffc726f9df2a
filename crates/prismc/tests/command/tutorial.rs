//! The tutorial's commands run, and print what it shows.

use super::Folder;

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");
const SLOW: &str = include_str!("../../../../docs/tutorial/slow.frag");
const FIXED: &str = include_str!("../../../../docs/tutorial/fixed.frag");

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let folder = Folder::with(&[("slow.frag", SLOW), ("fixed.frag", FIXED)]);
    let blocks = TUTORIAL.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let (mut code, mut commands) = (0, 0);
    for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let printed = match command.split_once(' ').unwrap() {
            ("cp", names) => {
                let (from, to) = names.split_once(' ').unwrap();
                folder.write(to, folder.read(from));
                String::new()
            }
            ("echo", "$?") => std::mem::take(&mut code).to_string(),
            ("prismc", arguments) => {
                assert_eq!(code, 0, "the tutorial does not show the failure before `{command}`");
                let (arguments, file) = arguments.split_once(" > ").unwrap_or((arguments, "printed"));
                let ran = folder.run(arguments);
                folder.write(file, &ran.stdout);
                (code, commands) = (ran.code, commands + 1);
                ran.stdout + &ran.stderr
            }
            _ => panic!("the test cannot run `{command}`"),
        };
        // The tutorial may leave lines out.
        let mut lines = printed.lines();
        for wanted in shown.lines().filter(|line| !matches!(line.trim(), "" | "...")) {
            assert!(lines.any(|line| line == wanted), "`{command}` does not print\n{wanted}\nbut\n{printed}");
        }
    }
    assert!(code == 0 && commands >= 4);
}
