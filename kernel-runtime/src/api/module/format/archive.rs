//! The zip container, and the file that holds it.

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;
use std::sync::Arc;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use super::MAX_SIZE;
use crate::api::module::invalid;
use crate::base::Error;

pub(super) struct Writer(ZipWriter<Cursor<Vec<u8>>>);

pub(super) struct Reader<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Bytes that may still be unpacked. An entry that is read twice counts twice.
    budget: u64,
}

impl Writer {
    pub fn new() -> Writer {
        Writer(ZipWriter::new(Cursor::default()))
    }

    /// Adds an entry, and gives its name back.
    pub fn add(&mut self, name: String, bytes: &[u8]) -> Result<String, Error> {
        // Nothing depends on the clock, the host or a compressor's version.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(0o644);
        self.0.start_file(&name, options).map_err(invalid)?;
        self.0.write_all(bytes).map_err(invalid)?;
        Ok(name)
    }

    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.0.finish().map(Cursor::into_inner).map_err(invalid)
    }
}

impl Reader<'_> {
    pub fn new(bytes: &[u8]) -> Result<Reader<'_>, Error> {
        if bytes.len() as u64 > MAX_SIZE {
            return Err(too_large("the file", MAX_SIZE));
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| {
            invalid(format!("the file is truncated, damaged or not a module ({error})"))
        })?;
        Ok(Reader { archive, budget: MAX_SIZE })
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>, Error> {
        self.read_at_most(name, MAX_SIZE)
    }

    pub fn read_text(&mut self, name: &str) -> Result<String, Error> {
        String::from_utf8(self.read(name)?).map_err(|_| invalid(format!("`{name}` is not UTF-8")))
    }

    pub fn read_at_most(&mut self, name: &str, limit: u64) -> Result<Vec<u8>, Error> {
        let damaged = |error: &dyn std::fmt::Display| {
            invalid(format!("`{name}` is missing or damaged ({error})"))
        };
        let entry = self.archive.by_name(name).map_err(|error| damaged(&error))?;
        let size = entry.size();
        if size > limit {
            return Err(too_large(&format!("`{name}`"), limit));
        }
        self.budget =
            self.budget.checked_sub(size).ok_or_else(|| too_large("its code", MAX_SIZE))?;
        // Asking for one byte more finds a false size, and reaches the end, where the CRC is checked.
        let mut bytes = Vec::new();
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if bytes.len() as u64 != size {
            return Err(damaged(&"it does not have its stated size"));
        }
        Ok(bytes)
    }
}

fn too_large(what: &str, limit: u64) -> Error {
    invalid(format!("{what} takes more than the limit of {} MiB", limit >> 20))
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let failed = |error| io_error("read", path, error);
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > MAX_SIZE {
        return Err(too_large("the file", MAX_SIZE));
    }
    // A pipe has no length to check.
    let mut bytes = Vec::new();
    file.take(MAX_SIZE + 1).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// Writes a new file beside `path`, and then renames it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let write = || {
        // A temporary file's own permissions would keep other users from reading the module.
        let create = |path: &Path| File::create_new(path);
        let mut file =
            tempfile::Builder::new().make_in(directory.unwrap_or(".".as_ref()), create)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| io_error("write", path, error))
}

fn io_error(action: &'static str, path: &Path, source: io::Error) -> Error {
    Error::Io { action, path: path.to_owned(), source: Arc::new(source) }
}
