//! Keeps what the compiler made of each package, for the crate's next build.
//!
//! The compiler is a function of its units alone. An entry holds a full description of those, and is
//! used only if that is the same again, so no result depends on the cache. Positions are not part of
//! it: the entry names them by the [input](Input)'s tokens, and so survives an edit that moves them.
//!
//! Each package has one file in rustc's output folder. One that cannot be read or written is a miss.

mod tokens;

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kernel_compiler::front::link::{Link, Note, Unit, UnitId};
use kernel_compiler::front::{self, Error};
use kernel_compiler::{Compiled, Goal};
use kernel_ir::{Artifact, Bytes, Source};
use proc_macro2::{Span, TokenStream};
use serde::{Deserialize, Serialize};

use self::tokens::{Input, Token};
use crate::{report, source};

#[derive(Serialize, Deserialize)]
struct Kernel<'a> {
    guards: Vec<Token>,
    /// The main one and perhaps its combiner, each with the input's span for each of its sources.
    #[serde(borrow)]
    artifacts: Vec<(Bytes<'a>, Vec<usize>)>,
    native: [Option<String>; 2],
    type_arguments: Vec<bool>,
    is_unsafe: bool,
}

/// [`front::guards`] of the package `id`, which has the first `own` units.
pub fn guards(id: UnitId, units: &[Unit], own: usize) -> TokenStream {
    let make = || front::guards(id, units, own, &report::locate);
    let Some(entry) = Entry::open(id, units, own) else { return make() };
    let kept = entry.read().and_then(|bytes| postcard::from_bytes::<Vec<Token>>(&bytes).ok());
    kept.and_then(|tokens| entry.input.restore(&tokens)).unwrap_or_else(|| {
        let guards = make();
        entry.input.record(&guards).inspect(|tokens| entry.write(tokens));
        guards
    })
}

/// [`kernel_compiler::compile`] of the package `id`.
pub fn compile(id: UnitId, units: &[Unit]) -> Result<Compiled, Error> {
    let goal = match source::is_check() {
        true => Goal::Check,
        false if source::is_optimised() => Goal::BuildNative,
        false => Goal::Build,
    };
    let Some(entry) = Entry::open(id, units, goal) else {
        return kernel_compiler::compile(units, &report::locate, goal);
    };
    if let Some(compiled) = entry.read_kernel() {
        return Ok(compiled);
    }
    let spans = RefCell::new(HashMap::new());
    let locate = |span| {
        let source = report::locate(span);
        spans.borrow_mut().entry(source.clone()).or_insert(span);
        source
    };
    let compiled = kernel_compiler::compile(units, &locate, goal)?;
    entry.write_kernel(&compiled, &spans.borrow());
    Ok(compiled)
}

/// One package's file.
struct Entry {
    path: PathBuf,
    input: Input,
}

impl Entry {
    /// `task` is what else the outcome depends on.
    fn open(id: UnitId, units: &[Unit], task: impl std::fmt::Debug) -> Option<Entry> {
        static COMPILER: LazyLock<Option<String>> = LazyLock::new(compiler_stamp);

        let folder = Path::new(source::scratch_folder()?).join("kernel-cache");
        let mut input = Input::new()?;
        input.describe(format_args!("{} {id:?} {task:?}", COMPILER.as_ref()?));
        for Unit {
            id,
            source,
            links,
            notes,
            kind,
            is_checked,
            is_kernel,
            is_before_2021,
            krate,
            modules,
        } in units
        {
            input.describe(format_args!(
                "{id:?} {} {is_checked} {is_kernel} {is_before_2021} {krate:?} {modules:?}",
                *kind as u8
            ));
            for Link { key, unit, role } in links {
                input.describe(format_args!("{key:?} {unit:?} {}", *role as u8));
            }
            for (path, note) in notes {
                // A plain item's position shows only in errors, which are not kept.
                let note = Some(note).filter(|note| !matches!(note, Note::Plain(_)));
                input.describe(format_args!("{path:?} {note:?}"));
            }
            input.add(TokenStream::from(proc_macro2::TokenTree::Group(source.clone())).into())?;
        }
        Some(Entry { path: folder.join(format!("{:016x}", id.0)), input })
    }

    /// A file is the description, the outcome and a checksum of both.
    fn read(&self) -> Option<Vec<u8>> {
        let file = fs::read(&self.path).ok()?;
        let (contents, sum) = file.split_last_chunk()?;
        let outcome = contents.strip_prefix(self.input.description())?;
        (checksum(contents) == *sum).then(|| outcome.to_vec())
    }

    fn write(&self, outcome: &impl Serialize) {
        let Ok(mut file) = postcard::to_extend(outcome, self.input.description().to_vec()) else {
            return;
        };
        file.extend(checksum(&file));
        _ = self.path.parent().map(fs::create_dir_all);
        _ = fs::write(&self.path, file);
    }

    fn read_kernel(&self) -> Option<Compiled> {
        let bytes = self.read()?;
        let Kernel { guards, artifacts, native, type_arguments, is_unsafe } =
            postcard::from_bytes(&bytes).ok()?;
        let mut artifacts = artifacts.into_iter().map(|(Bytes(encoded), spans)| {
            let mut artifact = Artifact::decode(encoded)?;
            for (source, span) in artifact.sources.values_mut().zip(spans) {
                *source = report::locate(self.input.span(span)?.into());
            }
            Some(artifact)
        });
        let main = artifacts.next()??;
        let combiner = artifacts.next().map_or(Some(None), |combiner| combiner.map(Some))?;
        let guards = self.input.restore(&guards)?;
        Some(Compiled { main, combiner, native, type_arguments, is_unsafe, guards })
    }

    fn write_kernel(&self, compiled: &Compiled, spans: &HashMap<Source, Span>) -> Option<()> {
        let Compiled { main, combiner, native, type_arguments, is_unsafe, guards } = compiled;
        let encoded =
            Vec::from_iter([main].into_iter().chain(combiner).map(|it| (it.encode(), it)));
        let artifacts = encoded.iter().map(|(bytes, artifact)| {
            let span = |source| self.input.place_of(spans.get(source)?.unwrap());
            Some((Bytes(bytes), artifact.sources.values().map(span).collect::<Option<_>>()?))
        });
        self.write(&Kernel {
            guards: self.input.record(guards)?,
            artifacts: artifacts.collect::<Option<_>>()?,
            native: native.clone(),
            type_arguments: type_arguments.clone(),
            is_unsafe: *is_unsafe,
        });
        Some(())
    }
}

/// Tells this build of the compiler from every other, since Cargo then builds the runtime anew.
fn compiler_stamp() -> Option<String> {
    let path = source::own_libraries().next()?;
    let file = fs::metadata(path).ok()?;
    Some(format!("{path} {} {:?}", file.len(), file.modified().ok()?))
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
}
