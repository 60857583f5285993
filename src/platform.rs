//! Everything that differs between operating systems.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use signal_hook::consts::{SIGINT, SIGTERM};

/// What the file system says about a file without its being read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stat {
    /// Changes whenever the file does, unless within one tick of the file system's clock.
    pub stamp: u64,
    /// Nanoseconds since 1970.
    pub changed_at: i128,
}

fn stat_of(changed_at: i128, others: [u64; 3]) -> Stat {
    let mix =
        |hash: u64, part: u64| (hash.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    Stat {
        stamp: others.into_iter().fold(mix(1, changed_at as u64), mix),
        changed_at,
    }
}

/// Swaps through a third name, which leaves a moment in which `target` is missing.
fn exchange_by_renames(staged: &Path, target: &Path) -> io::Result<()> {
    let waiting = staged.with_file_name(".incoming");
    fs::rename(staged, &waiting)?;
    fs::rename(target, staged)?;
    fs::rename(&waiting, target)
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::PermissionsExt;

    use rustix::fs::{AtFlags, Mode, OFlags, openat, statat};

    use super::*;

    /// A directory held open, so that a lookup below it does not walk the whole path again.
    pub struct Directory(fs::File);

    impl Directory {
        pub fn open(path: &Path) -> io::Result<Self> {
            fs::File::open(path).map(Self)
        }

        pub fn below(&self, relative: &str) -> Option<Self> {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
            openat(&self.0, relative, flags, Mode::empty())
                .ok()
                .map(|folder| Self(folder.into()))
        }

        /// Does not follow a symlink.
        pub fn stat(&self, relative: &str) -> Option<Stat> {
            let stat = statat(&self.0, relative, AtFlags::SYMLINK_NOFOLLOW).ok()?;
            let changed_at =
                i128::from(stat.st_ctime) * 1_000_000_000 + i128::from(stat.st_ctime_nsec);
            let modified =
                i128::from(stat.st_mtime) * 1_000_000_000 + i128::from(stat.st_mtime_nsec);
            Some(stat_of(
                changed_at,
                [modified as u64, stat.st_size as u64, stat.st_ino],
            ))
        }
    }

    /// Swaps two files, in one step where the file system can.
    pub fn exchange(staged: &Path, target: &Path) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            use rustix::io::Errno;
            match renameat_with(CWD, staged, CWD, target, RenameFlags::EXCHANGE) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
                result => return result.map_err(Into::into),
            }
        }
        exchange_by_renames(staged, target)
    }

    pub fn make_executable(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))
    }

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.permissions().mode() & 0o111 != 0
    }

    pub fn link(original: PathBuf, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(original, link)
    }

    /// The signals that ask a run to stop.
    pub const STOP_SIGNALS: &[i32] = &[SIGINT, SIGTERM, signal_hook::consts::SIGHUP];

    /// Makes the process the leader of a group, so that all it starts can be ended with it.
    pub fn lead_group(command: &mut Command) {
        std::os::unix::process::CommandExt::process_group(command, 0);
    }

    pub fn end_process(id: u32, by_force: bool) {
        use rustix::process::{Pid, Signal, kill_process};
        let signal = if by_force { Signal::KILL } else { Signal::TERM };
        if let Some(process) = Pid::from_raw(id as i32) {
            // It may have ended already.
            let _ = kill_process(process, signal);
        }
    }

    /// Asks a group to end, or forces it.
    pub fn end_group(leader: u32, by_force: bool) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let signal = if by_force { Signal::KILL } else { Signal::TERM };
        if let Some(group) = Pid::from_raw(leader as i32) {
            // It may have ended already.
            let _ = kill_process_group(group, signal);
        }
    }

    pub fn signal_of(status: ExitStatus) -> Option<i32> {
        std::os::unix::process::ExitStatusExt::signal(&status)
    }

    /// A folder that only its owner can read.
    pub fn make_private(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))
    }
}

#[cfg(not(unix))]
mod system {
    use std::time::UNIX_EPOCH;

    use super::*;

    pub struct Directory(PathBuf);

    impl Directory {
        pub fn open(path: &Path) -> io::Result<Self> {
            fs::metadata(path).map(|_| Self(path.to_owned()))
        }

        pub fn below(&self, relative: &str) -> Option<Self> {
            Some(Self(self.0.join(relative)))
        }

        pub fn stat(&self, relative: &str) -> Option<Stat> {
            let metadata = fs::symlink_metadata(self.0.join(relative)).ok()?;
            let changed_at = metadata
                .modified()
                .ok()?
                .duration_since(UNIX_EPOCH)
                .ok()?
                .as_nanos() as i128;
            Some(stat_of(changed_at, [metadata.len(), 0, 0]))
        }
    }

    pub fn exchange(staged: &Path, target: &Path) -> io::Result<()> {
        exchange_by_renames(staged, target)
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn is_executable(_: &Metadata) -> bool {
        true
    }

    /// Symlinks need special rights here, so the link is left out.
    pub fn link(_: PathBuf, _: &Path) -> io::Result<()> {
        Ok(())
    }

    pub const STOP_SIGNALS: &[i32] = &[SIGINT, SIGTERM];

    pub fn lead_group(_: &mut Command) {}

    pub fn end_process(id: u32, by_force: bool) {
        end_group(id, by_force);
    }

    pub fn end_group(leader: u32, _: bool) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &leader.to_string()])
            .output();
    }

    pub fn signal_of(_: ExitStatus) -> Option<i32> {
        None
    }

    pub fn make_private(_: &Path) -> io::Result<()> {
        Ok(())
    }
}

pub use system::*;

pub struct LivingProcess {
    pub id: u32,
    pub parent: u32,
    /// Of the variable that was asked for. It is empty if that is not set, or not ours to read.
    pub value: String,
}

/// `None` if it has ended.
fn living_process(id: u32, variable: &str) -> Option<LivingProcess> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    let parent = fields.next()?.parse().ok()?;

    let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    let environment = String::from_utf8_lossy(&environment);
    let value = environment
        .split('\0')
        .find_map(|entry| entry.strip_prefix(variable)?.strip_prefix('='));
    Some(LivingProcess {
        id,
        parent,
        value: value.unwrap_or_default().to_owned(),
    })
}

/// None on a system without `/proc`.
pub fn processes(variable: &str) -> Vec<LivingProcess> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| living_process(entry.file_name().to_str()?.parse().ok()?, variable))
        .collect()
}

/// Renames a file unless `target` exists.
pub fn rename_new(from: &Path, target: &Path) -> io::Result<()> {
    let mut staged = tempfile::TempPath::try_from_path(from)?;
    staged.disable_cleanup(true);
    staged
        .persist_noclobber(target)
        .map_err(|failure| failure.error)
}

/// A path with every link followed, although its end need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let known = path
        .ancestors()
        .find(|above| fs::symlink_metadata(above).is_ok())
        .unwrap_or(path);
    let rest = path.strip_prefix(known).unwrap_or(path).components();
    if rest
        .clone()
        .any(|part| part == std::path::Component::ParentDir)
    {
        return Err(io::ErrorKind::NotFound.into());
    }
    Ok(known.canonicalize()?.components().chain(rest).collect())
}

pub fn is_on_path(program: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&folders).any(|folder| is_executable_file(&folder.join(&name)))
}

pub fn is_executable_file(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && is_executable(&metadata))
}
