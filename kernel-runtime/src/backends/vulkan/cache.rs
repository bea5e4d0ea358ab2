//! Keeps what a driver has compiled on disk, in a file for each pipeline.
//!
//! A driver trusts the data that it is given, so a file starts with a hash of the rest. No failure here is an error.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, io, process};

/// The bytes past which the oldest files are removed, until half of that is left.
const CAPACITY: u64 = 512 << 20;

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let folder = |name| variable(name).filter(|path| path.is_absolute());
    let root = match variable("KERNEL_CACHE_DIR") {
        Some(chosen) if chosen.as_os_str().is_empty() => return None,
        Some(chosen) => chosen,
        None if cfg!(windows) => folder("LOCALAPPDATA")?.join("kernel-runtime"),
        None if cfg!(target_vendor = "apple") => {
            folder("HOME")?.join("Library/Caches/kernel-runtime")
        }
        None => folder("XDG_CACHE_HOME")
            .or(folder("HOME").map(|it| it.join(".cache")))?
            .join("kernel-runtime"),
    };
    Some(root.join("pipelines"))
});

/// The file for one pipeline.
pub(super) struct Entry(PathBuf);

impl Entry {
    /// Two keys with one hash do no harm, since a driver looks through its data by its own key.
    pub fn new(key: impl Hash) -> Option<Entry> {
        Some(Entry(FOLDER.as_ref()?.join(format!("{:016x}.bin", hash(key)))))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(&self.0).ok()?;
        let (sum, data) = bytes.split_first_chunk()?;
        (*sum == hash(data).to_le_bytes()).then(|| data.to_vec())
    }

    pub fn write(&self, data: &[u8]) {
        static UNPRUNED: AtomicU64 = AtomicU64::new(CAPACITY);
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let folder = self.0.parent().expect("it is in a folder");
        if UNPRUNED.fetch_add(data.len() as u64, Ordering::Relaxed) > CAPACITY / 16 {
            UNPRUNED.store(0, Ordering::Relaxed);
            _ = prune(folder, CAPACITY);
        }
        let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = self.0.with_extension(format!("{}-{number}.bin", process::id()));
        let written = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&draft, [&hash(data).to_le_bytes(), data].concat()))
            .and_then(|()| fs::rename(&draft, &self.0));
        if let Err(error) = written {
            _ = fs::remove_file(draft);
            log::info!(target: "kernel_runtime", "cannot write {}: {error}", self.0.display());
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn prune(folder: &Path, capacity: u64) -> io::Result<()> {
    let (mut files, mut total) = (std::collections::BinaryHeap::new(), 0);
    for entry in fs::read_dir(folder)?.flatten() {
        if let (Ok(data), path) = (entry.metadata(), entry.path())
            && path.extension().is_some_and(|it| it == "bin")
        {
            total += data.len();
            files.push((data.modified()?.elapsed().unwrap_or_default(), data.len(), path));
        }
    }
    let target = if total > capacity { capacity / 2 } else { total };
    while total > target
        && let Some((_, len, oldest)) = files.pop()
    {
        _ = fs::remove_file(oldest);
        total -= len;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn a_damaged_file_is_no_entry() {
        let folder = tempfile::tempdir().unwrap();
        let entry = Entry(folder.path().join("new/entry.bin"));
        assert_eq!(entry.read(), None);
        entry.write(b"machine code");
        assert_eq!(entry.read().unwrap(), b"machine code");
        let whole = fs::read(&entry.0).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole[..at]] {
                fs::write(&entry.0, damaged).unwrap();
                assert_eq!(entry.read(), None);
            }
        }
        // Its folder is a file.
        Entry(entry.0.join("entry.bin")).write(b"machine code");
    }

    #[test]
    fn the_oldest_files_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["0.bin", "1.bin", "2.bin", "3.bin", "notes.txt"];
        for (age, name) in (0..).zip(names) {
            let file = fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(60 * age)).unwrap();
        }
        for (capacity, kept) in [(40, [true; 5]), (39, [true, false, false, false, true])] {
            prune(folder.path(), capacity).unwrap();
            assert_eq!(names.map(|name| folder.path().join(name).exists()), kept);
        }
    }
}
