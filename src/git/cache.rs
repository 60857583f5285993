//! The objects that a store keeps in memory, and its way to those that gix cannot find.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Child;
use std::rc::Rc;

use gix::objs::Kind;

use super::ObjectId;
use super::tree_object::Tree;

#[derive(Default)]
pub(super) struct ObjectCache {
    pub unwritten: HashMap<ObjectId, (Kind, Vec<u8>)>,
    pub trees: HashMap<ObjectId, Rc<Tree>>,
    pub tree_bytes: usize,
    pub cat_file: Option<CatFile>,
    /// The last large files. A walk through history meets each twice, after a commit and before the next.
    pub recent: VecDeque<(ObjectId, Vec<u8>)>,
}

/// A running `git cat-file --batch`, which also finds lazily fetched and quarantined objects.
pub(super) struct CatFile(pub Child);

impl CatFile {
    pub fn read(&mut self, id: ObjectId) -> io::Result<Option<Vec<u8>>> {
        let (Some(input), Some(output)) = (&mut self.0.stdin, &mut self.0.stdout) else {
            return Ok(None);
        };
        writeln!(input, "{id}")?;

        let mut output = BufReader::new(output);
        let mut header = String::new();
        output.read_line(&mut header)?;
        let Some(size) = header
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse::<usize>().ok())
        else {
            return Ok(None);
        };
        let mut data = vec![0; size + 1];
        output.read_exact(&mut data)?;
        data.pop();
        Ok(Some(data))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. How it ends no longer matters.
        let _ = self.0.wait();
    }
}
