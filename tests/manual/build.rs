//! Writes each Rust snippet of the manual as a module. `src/lib.rs` has the rules.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FENCE: &str = "```rust\n";
const GIVEN: &str = "<!-- given";

fn main() -> io::Result<()> {
    let root = Path::new("../..");
    let mut pages = vec![root.join("README.md")];
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();

    let mut modules = String::new();
    for page in pages {
        let text = fs::read_to_string(&page)?.replace("\r\n", "\n");
        let stem = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        for (start, _) in text.match_indices(FENCE) {
            let (before, rest) = (&text[..start], &text[start + FENCE.len()..]);
            let snippet = rest.split("```").next().unwrap_or_default();
            let comment = before.trim_end().strip_suffix("-->");
            let given = comment.and_then(|it| it.rsplit_once(GIVEN)).map_or("", |(_, given)| given);
            let name = format!("{}_line_{}", stem.to_lowercase(), before.lines().count() + 1);
            let _ = writeln!(modules, "mod {name} {{\n{}\n}}", complete(given, snippet));
        }
    }
    fs::write(
        PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("snippets.rs"),
        modules,
    )
}

fn complete(given: &str, snippet: &str) -> String {
    if snippet.contains("fn main()") {
        return format!("{snippet}\n#[test]\nfn runs() {{ main().unwrap() }}");
    }
    let items = format!("use crate::common::*;\n{given}\n{snippet}");
    if syn::parse_file(&items).is_ok() {
        return items;
    }
    format!(
        "use crate::common::*;
        async fn statements(device: Device, x: Buffer<f32>, mut y: Buffer<f32>, n: usize) -> Outcome {{
            {given} {{\n{snippet}\n}}
            Ok(())
        }}"
    )
}
