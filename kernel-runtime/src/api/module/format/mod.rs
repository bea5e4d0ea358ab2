//! A module's file: a zip archive of a JSON manifest and the kernels' code.
//!
//! Every later release must read what this writes. The `..Record` types are the manifest, so a
//! change to one is a change of format, and `docs/modules.md` specifies them.

mod archive;
mod fields;
mod graphs;
mod kernels;
mod types;

use serde::{Deserialize, Serialize};

use self::archive::{Reader, Writer};
pub(super) use self::archive::{read_file, write_file};
use self::fields::RootRecord;
use self::graphs::GraphRecord;
use self::kernels::ExportRecord;
use super::{Module, insert, invalid};
use crate::base::Error;

/// The version of the format that this release writes, and the latest that it reads.
pub const FORMAT_VERSION: u32 = 2;
/// The most bytes in a module's file, and in its entries once they are unpacked.
pub const MAX_SIZE: u64 = 256 << 20;
/// The most bytes in a module's manifest.
pub const MAX_MANIFEST_SIZE: u64 = 16 << 20;
/// How deep the arrays and structs of a type in a module may nest.
pub const MAX_TYPE_NESTING: usize = 24;

const MANIFEST: &str = "module.json";
const FORMAT: &str = "kernel-module";

/// What the manifest of every version starts with.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    format: String,
    version: u32,
    kernels: Vec<ExportRecord>,
    root: RootRecord,
    graphs: Vec<GraphRecord>,
}

pub(super) fn encode(module: &Module) -> Result<Vec<u8>, Error> {
    let mut archive = Writer::new();
    let kernels = module.kernels().enumerate();
    let kernels = kernels.map(|(number, export)| ExportRecord::write(export, number, &mut archive));
    let graphs = module.graphs().map(|graph| GraphRecord::new(graph, module));
    let manifest = Manifest {
        format: FORMAT.to_owned(),
        version: FORMAT_VERSION,
        kernels: kernels.collect::<Result<_, _>>()?,
        root: RootRecord::new(&module.root)?,
        graphs: graphs.collect::<Result<_, _>>()?,
    };
    archive.add(MANIFEST.to_owned(), &serde_json::to_vec_pretty(&manifest).map_err(invalid)?)?;
    archive.finish()
}

pub(super) fn decode(bytes: &[u8]) -> Result<Module, Error> {
    let mut archive = Reader::new(bytes)?;
    let text = archive.read_at_most(MANIFEST, MAX_MANIFEST_SIZE)?;
    let malformed = |error| invalid(format!("`{MANIFEST}` is malformed: {error}"));
    let Header { format, version } = serde_json::from_slice(&text).map_err(malformed)?;
    if format != FORMAT {
        return Err(invalid(format!("its format is `{format}`, not `{FORMAT}`")));
    }
    // Each version has only added to the one before.
    if !(1..=u64::from(FORMAT_VERSION)).contains(&version) {
        return Err(invalid(format!(
            "it has format version {version}, and this release reads versions 1 to {FORMAT_VERSION}"
        )));
    }
    let manifest: Manifest = serde_json::from_slice(&text).map_err(malformed)?;

    let mut module = Module { root: manifest.root.read()?, ..Module::default() };
    for record in &manifest.kernels {
        insert(&mut module.kernels, "kernels", &record.name, record.read(&mut archive)?)?;
    }
    for record in &manifest.graphs {
        let graph = record.read(&module)?;
        insert(&mut module.graphs, "graphs", &record.name, graph)?;
    }
    Ok(module)
}
