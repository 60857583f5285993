//! A real Gitea, for the length of one test.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::sandbox::skip;

const NOBODY: u32 = 65534;

pub struct Gitea {
    pub host: String,
    program: String,
    home: TempDir,
    server: Option<Child>,
}

fn settings(port: u16) -> String {
    let switched_off = [
        "oauth2",
        "cron.update_checker",
        "actions",
        "packages",
        "mirror",
    ];
    format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
        [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
        [security]\nINSTALL_LOCK = true\n[log]\nLEVEL = Warn\n{}",
        switched_off
            .map(|part| format!("[{part}]\nENABLED = false\n"))
            .concat()
    )
}

impl Gitea {
    pub fn start() -> Option<Self> {
        let Ok(program) = std::env::var("RUNNRR_GITEA") else {
            skip("set RUNNRR_GITEA to the program gitea");
            return None;
        };
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let mut gitea = Self {
            host: address.to_string(),
            program,
            home: tempfile::tempdir().unwrap(),
            server: None,
        };
        let file = gitea.home.path().join("app.ini");
        fs::write(&file, settings(address.port())).unwrap();
        // Gitea does not run as root.
        if file.metadata().unwrap().uid() == 0 {
            for path in [gitea.home.path(), &file] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }

        gitea.administer("migrate");
        let log = gitea.home.path().join("log.txt");
        let output = File::create(&log).unwrap();
        gitea.server = Some(
            gitea
                .command("web")
                .stdout(output.try_clone().unwrap())
                .stderr(output)
                .spawn()
                .unwrap(),
        );
        let began = Instant::now();
        while TcpStream::connect(address).is_err() {
            assert!(
                began.elapsed() < Duration::from_secs(90),
                "{}",
                fs::read_to_string(log).unwrap()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        Some(gitea)
    }

    fn command(&self, arguments: &str) -> Command {
        let home = self.home.path();
        let owner = home.metadata().unwrap();
        let mut command = Command::new(&self.program);
        command
            .uid(owner.uid())
            .gid(owner.gid())
            .current_dir(home)
            .env_clear();
        command
            .envs([("HOME", home), ("GITEA_WORK_DIR", home)])
            .envs([("PATH", "/usr/bin:/bin"), ("USER", "forge")]);
        command
            .arg("--config")
            .arg(home.join("app.ini"))
            .args(arguments.split(' '));
        command
    }

    fn administer(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Gives their token.
    pub fn add_user(&self, name: &str) -> String {
        self.administer(&format!("admin user create --username {name} --email {name}@example.invalid --random-password --must-change-password=false"));
        let said = self.administer(&format!(
            "admin user generate-access-token --username {name} --scopes all --raw"
        ));
        said.lines().next_back().unwrap().to_owned()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            server.kill().unwrap();
            server.wait().unwrap();
        }
    }
}
