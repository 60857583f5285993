//! Reading and writing objects. New ones wait in memory until a commit that needs them is
//! published.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use gix::objs::{Kind, Write as _};
use gix::zlib::Compression;

use super::cache::CatFile;
use super::tree_object::Tree;
use super::{ObjectId, Store};
use crate::error::{AtPath, Error, Result};

/// From this many objects on, one pack is cheaper than loose files. Git's own `unpackLimit` is the
/// same.
const PACK_FROM: usize = 100;
const TREE_CACHE_BYTES: usize = 8 << 20;
/// The last few files that were read are kept, up to this size: history reads each version twice.
const WORTH_KEEPING: usize = 2 << 20;
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

impl Store {
    pub fn read(&self, id: ObjectId) -> Result<Vec<u8>> {
        if let Some((_, data)) = self.objects.borrow().unwritten.get(&id) {
            return Ok(data.clone());
        }
        if let Some((_, data)) = self
            .objects
            .borrow()
            .recent
            .iter()
            .find(|(it, _)| *it == id)
        {
            return Ok(data.clone());
        }
        if let Ok(Some(object)) = self.repo.try_find_object(id) {
            if object.kind == Kind::Blob && object.data.len() < WORTH_KEEPING {
                let recent = &mut self.objects.borrow_mut().recent;
                recent.truncate(2);
                recent.push_front((id, object.data.clone()));
            }
            return Ok(object.detach().data);
        }
        self.turn.give_way();
        let mut objects = self.objects.borrow_mut();
        let cat_file = match &mut objects.cat_file {
            Some(running) => running,
            none => none.insert(CatFile(self.git(["cat-file", "--batch"]).spawn_piped()?)),
        };
        match cat_file.read(id) {
            Ok(Some(data)) => Ok(data),
            // Git ends, and so breaks the pipe, when it cannot fetch an object.
            Ok(None) | Err(_) => {
                objects.cat_file = None;
                Err(Error::git(format!(
                    "Object {id} is missing from the repository."
                )))
            }
        }
    }

    /// Whether the object is in the repository, without fetching it.
    pub fn has(&self, id: ObjectId) -> bool {
        self.repo.has_object(id)
    }

    pub(super) fn tree(&self, id: ObjectId) -> Result<Rc<Tree>> {
        if let Some(tree) = self.objects.borrow().trees.get(&id) {
            return Ok(Rc::clone(tree));
        }
        let data = if id.is_empty_tree() {
            Vec::new()
        } else {
            self.read(id)?
        };
        let size = data.len();
        let Some(tree) = Tree::parse(data, id.kind()) else {
            return Err(Error::git(format!("Object {id} is not a tree.")));
        };
        let tree = Rc::new(tree);

        let mut objects = self.objects.borrow_mut();
        objects.tree_bytes += size;
        if objects.tree_bytes > TREE_CACHE_BYTES {
            objects.trees.clear();
            objects.tree_bytes = size;
        }
        objects.trees.insert(id, Rc::clone(&tree));
        Ok(tree)
    }

    /// The id that these bytes have as a file.
    pub fn hash(&self, bytes: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.repo.object_hash(), Kind::Blob, bytes).map_err(Error::git)
    }

    pub fn add_blob(&self, bytes: Vec<u8>) -> Result<ObjectId> {
        self.add(Kind::Blob, bytes)
    }

    pub(super) fn add(&self, kind: Kind, data: Vec<u8>) -> Result<ObjectId> {
        let id =
            gix::objs::compute_hash(self.repo.object_hash(), kind, &data).map_err(Error::git)?;
        self.objects.borrow_mut().unwritten.insert(id, (kind, data));
        Ok(id)
    }

    /// Writes the new objects that `roots` lead to. Others, such as those of a decision that was
    /// made again, stay unwritten.
    pub fn flush(&self, roots: &[ObjectId]) -> Result<()> {
        self.ensure_known_extensions()?;

        let mut queue = roots.to_vec();
        let mut needed = Vec::new();
        while let Some(id) = queue.pop() {
            let Some(kind) = self
                .objects
                .borrow()
                .unwritten
                .get(&id)
                .map(|(kind, _)| *kind)
            else {
                continue;
            };
            match kind {
                Kind::Commit => {
                    let commit = self.commit(id)?;
                    queue.extend(commit.parents.iter().chain([&commit.tree]));
                }
                Kind::Tree => queue.extend(self.tree(id)?.entries().map(|entry| entry.id())),
                _ => {}
            }
            needed.extend(self.objects.borrow_mut().unwritten.remove_entry(&id));
        }

        if needed.len() >= PACK_FROM {
            let pack = self.pack(&needed).map_err(Error::git)?;
            self.git(["index-pack", "--stdin"]).feed(&pack)?;
            return Ok(());
        }
        for (id, (kind, data)) in needed.iter().rev() {
            self.write_loose(*id, *kind, data)?;
        }
        Ok(())
    }

    pub(super) fn loose_path(&self, id: ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.common_dir
            .join("objects")
            .join(&hex[..2])
            .join(&hex[2..])
    }

    fn write_loose(&self, id: ObjectId, kind: Kind, data: &[u8]) -> Result<()> {
        let path = self.loose_path(id);
        let write = || (*self.repo.objects).write_buf_with_known_id(kind, data, id);
        // A `git gc` beside us may remove the object's folder just after it was made.
        write()
            .or_else(|_| write())
            .or_else(|_| write())
            .map_err(|cause| Error::io(&path, format!("{cause:#}")))?;
        if self.must_fsync(&["loose-object", "objects", "committed", "added", "all"]) {
            match fs::File::open(&path).and_then(|file| file.sync_all()) {
                // Packed already, and git syncs its packs.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                result => result.at(&path)?,
            }
        }
        Ok(())
    }

    fn pack(&self, objects: &[(ObjectId, (Kind, Vec<u8>))]) -> io::Result<Vec<u8>> {
        use gix::odb::pack::data::{Version, entry::Header, header};
        let mut pack = header::encode(Version::V2, objects.len() as u32).to_vec();
        for (_, (kind, data)) in objects {
            let header = match kind {
                Kind::Commit => Header::Commit,
                Kind::Tree => Header::Tree,
                Kind::Blob => Header::Blob,
                Kind::Tag => Header::Tag,
            };
            header.write_to(data.len() as u64, &mut pack)?;
            let mut deflate =
                gix::zlib::stream::deflate::Write::new(&mut pack, Compression::BEST_SPEED);
            deflate.write_all(data)?;
            deflate.flush()?;
        }
        let mut hasher = gix::hash::hasher(self.repo.object_hash());
        hasher.update(&pack);
        pack.extend(hasher.try_finalize().map_err(io::Error::other)?.as_slice());
        Ok(pack)
    }

    /// A killed write leaves gix's temporary file behind, and `git gc` does not know its name.
    pub(super) fn remove_abandoned_objects(&self) {
        // This only frees space, so whatever fails is left for the next time.
        let Ok(entries) = fs::read_dir(self.common_dir.join("objects")) else {
            return;
        };
        for entry in entries.flatten() {
            let is_temporary = entry.file_name().as_encoded_bytes().starts_with(b".tmp");
            if is_temporary && age(&entry).is_some_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn age(entry: &fs::DirEntry) -> Option<Duration> {
    let modified = entry.metadata().ok()?.modified().ok()?;
    modified.elapsed().ok()
}
