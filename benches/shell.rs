//! Running processes in a sealed temporary folder, for the benchmarks.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const OURS: &str = env!("CARGO_BIN_EXE_git-runnrr");

#[derive(Clone)]
pub struct Place {
    pub dir: PathBuf,
    home: PathBuf,
}

impl Place {
    /// A new git repository under `home`.
    pub fn repository(home: &Path, name: &str) -> Self {
        let config =
            "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n";
        std::fs::write(home.join(".gitconfig"), config).unwrap();
        let place = Self {
            dir: home.join(name),
            home: home.to_owned(),
        };
        std::fs::create_dir_all(&place.dir).unwrap();
        place.run("git", "init -q");
        place
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(OURS).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.dir)
            .stdin(Stdio::null());
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// The output of a command that must succeed.
    pub fn run(&self, program: &str, arguments: &str) -> String {
        self.feed(program, arguments, "")
    }

    pub fn feed(&self, program: &str, arguments: &str, input: &str) -> String {
        let mut command = self.command(program, arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(
            output.status.success(),
            "{program} {arguments}: {stderr}{stdout:.500}"
        );
        stdout
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}
