//! A program's files, and their form as one text.

use std::fmt;

/// The module `pSEED` of the library, and that of the binary, whose `report()` runs the kernel.
#[derive(Default)]
pub struct Program {
    pub seed: u64,
    /// The kind of each competitor without `#[device]`.
    pub competitors: Vec<String>,
    /// The kind of each that has the attribute after all, and so is no reason to refuse the program.
    pub marked: Vec<String>,
    pub files: Vec<File>,
}

pub struct File {
    /// Such as `library/p7/mod.rs`.
    pub path: String,
    pub text: String,
}

impl Program {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Program> {
        let mut program = Program::default();
        for line in text.lines() {
            match line.split_once(": ") {
                Some(("// seed", seed)) => program.seed = seed.parse().ok()?,
                Some(("// competitor", kind)) => program.competitors.push(kind.into()),
                Some(("// marked", kind)) => program.marked.push(kind.into()),
                Some(("// file", path)) => {
                    program.files.push(File { path: path.into(), text: String::new() });
                }
                _ if line.is_empty() => {}
                _ => program.files.last_mut()?.text.extend([line, "\n"]),
            }
        }
        Some(program)
    }

    /// The kinds of its competitors, marked or not.
    pub fn kinds(&self) -> Vec<String> {
        let marked = self.marked.iter().map(|kind| format!("marked {kind}"));
        let kinds = Vec::from_iter(self.competitors.iter().cloned().chain(marked));
        if kinds.is_empty() { vec!["no competitor".into()] } else { kinds }
    }

    pub fn summary(&self) -> String {
        self.kinds().join("; ")
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.path == path)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "// seed: {}", self.seed)?;
        self.competitors.iter().try_for_each(|kind| writeln!(f, "// competitor: {kind}"))?;
        self.marked.iter().try_for_each(|kind| writeln!(f, "// marked: {kind}"))?;
        self.files.iter().try_for_each(|File { path, text }| write!(f, "\n// file: {path}\n{text}"))
    }
}
