//! One tree object, read in its stored form.

use std::cmp::Ordering;
use std::ops::Range;

use super::ObjectId;

/// A tree object with the offset of each entry. Entries stay in their stored form, which makes
/// comparing them cheap.
pub(super) struct Tree {
    data: Vec<u8>,
    /// One more than there are entries.
    starts: Vec<u32>,
    hash_len: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub raw: &'a [u8],
    hash_len: usize,
}

impl<'a> Entry<'a> {
    pub fn name(self) -> &'a [u8] {
        let mode_len = self.raw.iter().position(|&byte| byte == b' ').unwrap_or(0);
        &self.raw[mode_len + 1..self.raw.len() - self.hash_len - 1]
    }

    pub fn id(self) -> ObjectId {
        ObjectId::from_bytes_or_panic(&self.raw[self.raw.len() - self.hash_len..])
    }

    pub fn is_folder(self) -> bool {
        self.raw.starts_with(b"40000 ") || self.raw.starts_with(b"040000 ")
    }

    /// Symlinks and submodules are neither files nor folders to us.
    pub fn is_file(self) -> bool {
        self.raw.starts_with(b"100")
    }

    /// Git sorts a folder as if its name ended in a slash.
    pub fn order(self, name: &[u8], is_folder: bool) -> Ordering {
        let slash = |is_folder: bool| is_folder.then_some(&b'/');
        self.name()
            .iter()
            .chain(slash(self.is_folder()))
            .cmp(name.iter().chain(slash(is_folder)))
    }
}

impl Tree {
    pub fn parse(data: Vec<u8>, hash: gix::hash::Kind) -> Option<Self> {
        let mut starts = vec![0];
        let mut start = 0;
        while start < data.len() {
            let label = std::ffi::CStr::from_bytes_until_nul(data.get(start..)?)
                .ok()?
                .to_bytes();
            start += label.len() + 1 + hash.len_in_bytes();
            if !label.contains(&b' ') || start > data.len() {
                return None;
            }
            starts.push(u32::try_from(start).ok()?);
        }
        Some(Self {
            data,
            starts,
            hash_len: hash.len_in_bytes(),
        })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The stored form of these entries.
    pub fn bytes_of(&self, entries: Range<usize>) -> &[u8] {
        let start = self.starts[entries.start] as usize;
        let end = self.starts[entries.end] as usize;
        &self.data[start..end]
    }

    pub fn entry(&self, index: usize) -> Entry<'_> {
        Entry {
            raw: self.bytes_of(index..index + 1),
            hash_len: self.hash_len,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.len()).map(|index| self.entry(index))
    }

    /// The index of an entry, or where it would go.
    pub fn search(&self, name: &str, is_folder: bool) -> Result<usize, usize> {
        let index_of = |start: &u32| self.starts.partition_point(|other| other < start);
        self.starts[..self.len()].binary_search_by(|start| {
            self.entry(index_of(start))
                .order(name.as_bytes(), is_folder)
        })
    }

    pub fn find(&self, name: &str, is_folder: bool) -> Option<Entry<'_>> {
        self.search(name, is_folder)
            .ok()
            .map(|index| self.entry(index))
    }
}
