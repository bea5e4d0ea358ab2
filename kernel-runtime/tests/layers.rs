//! Imports run one way between the folders of `src`.

use std::fs;
use std::path::Path;

/// Each layer, and those that it may name.
const LAYERS: [(&str, &[&str]); 9] = [
    ("api", &["queue", "backends", "interpreter", "driver", "device_code", "base"]),
    ("queue", &["driver", "base"]),
    ("backends", &["interpreter", "driver", "base"]),
    ("interpreter", &["machine", "driver", "base"]),
    ("machine", &[]),
    ("driver", &["base"]),
    ("device_code", &["base"]),
    ("generated", &["base"]),
    ("base", &[]),
];

/// These use `#[kernel]` or `#[device]`, so they import the prelude as a user does.
const USE_MACROS: [&str; 3] =
    ["backends/vulkan/bulk.rs", "backends/vulkan/loops.rs", "device_code/hopper/code.rs"];

/// Checks a file or a folder that is `depth` modules below the root, except for its tests.
fn check(path: &Path, depth: usize, layer: &str, below: &[&str]) {
    if path.file_stem().is_some_and(|name| name == "tests") {
        return;
    }
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            check(&path, depth + usize::from(!path.ends_with("mod.rs")), layer, below);
        }
    } else {
        let uses_macros = USE_MACROS.iter().any(|file| path.ends_with(file));
        let (text, to_root) = (fs::read_to_string(path).unwrap(), "super::".repeat(depth));
        let lines = text.lines().take_while(|&line| line != "mod tests {");
        for line in lines.filter(|line| !line.trim_start().starts_with("//")) {
            let roots = ["crate::", "use kernel_runtime::", &to_root];
            for rest in roots.iter().flat_map(|root| line.split(root).skip(1)) {
                let name = rest.split("::").next().unwrap();
                let is_in_prelude = uses_macros && ["prelude", "{bf16, f16};"].contains(&name);
                let is_allowed = name == layer || below.contains(&name) || is_in_prelude;
                assert!(is_allowed, "{} may name only {below:?}:\n{line}", path.display());
            }
        }
    }
}

#[test]
fn no_layer_imports_from_above() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        match LAYERS.iter().find(|(layer, _)| path.ends_with(layer)) {
            Some((layer, below)) => check(&path, 1, layer, below),
            None => assert!(path.ends_with("lib.rs"), "{} is in no layer", path.display()),
        }
    }
}
