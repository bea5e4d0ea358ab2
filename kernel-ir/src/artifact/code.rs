//! A back end's code, and its compressed form.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::delta;

/// The macro runs unoptimised, where higher levels cost much and gain little.
const DEFLATE_LEVEL: u8 = 1;

/// What a back end takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Language {
    /// For CUDA.
    Ptx,
    /// For Vulkan.
    SpirV,
    /// The optimised IR, for the CPU device.
    RootedIr,
    /// The IR as the front end left it, for the checker.
    LoweredIr,
}

/// A kernel in one [`Language`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    /// PTX or IR.
    Text(String),
    /// SPIR-V.
    Words(Vec<u32>),
}

impl Code {
    /// Its text, or nothing if it is words.
    pub(super) fn text(&self) -> &str {
        if let Code::Text(text) = self { text } else { "" }
    }

    /// Its words, or none if it is text.
    pub(super) fn words(&self) -> &[u32] {
        if let Code::Words(words) = self { words } else { &[] }
    }
}

/// Code that starts in one form, and gets the other when that is asked for.
#[derive(Default)]
pub(super) struct Stored {
    code: OnceLock<Code>,
    packed: OnceLock<Vec<u8>>,
}

impl Stored {
    pub fn plain(code: Code) -> Stored {
        Stored { code: code.into(), ..Stored::default() }
    }

    pub fn compressed(packed: &[u8]) -> Stored {
        Stored { packed: packed.to_vec().into(), ..Stored::default() }
    }

    pub fn code(&self, language: Language) -> &Code {
        self.code.get_or_init(|| {
            let deltas = inflate(self.packed()).expect("`packed` has deflated it");
            match language {
                Language::SpirV => Code::Words(delta::restore_words(&deltas)),
                _ => Code::Text(delta::restore_text(&deltas)),
            }
        })
    }

    pub fn packed(&self) -> &[u8] {
        self.packed.get_or_init(|| match self.code.get().expect("it starts with one form") {
            Code::Text(text) => deflate(&delta::of_text(text)),
            Code::Words(words) => deflate(&delta::of_words(words)),
        })
    }
}

pub(super) fn deflate(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(bytes, DEFLATE_LEVEL)
}

pub(super) fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    miniz_oxide::inflate::decompress_to_vec(bytes).ok()
}
