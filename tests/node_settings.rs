//! Settings that reach the command without passing through a shell.

use crate::support::{Process, Sandbox};

#[test]
fn a_tilde_is_the_home_folder_and_an_empty_config_is_none() {
    let sandbox = Sandbox::new();
    sandbox.write("home/node.toml", "state = '~/from-file'");
    for (line, variable, value, made) in [
        ("access", "SWARMSIFT_CONFIG", "~/node.toml", "from-file"),
        ("access", "SWARMSIFT_STATE", "~/from-variable", "from-variable"),
        ("access --state=~/from-flag", "SWARMSIFT_CONFIG", "", "from-flag"),
    ] {
        let mut command = sandbox.command(line);
        command.env("HOME", sandbox.path("home")).env(variable, value);
        Process::start(command).succeed();
        assert!(
            sandbox.path("home").join(made).join("credentials.json").exists(),
            "{made}"
        );
    }
}
