//! Builds and runs crates, with or without `kernel-runtime`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs, io};

/// A directory of sources, and of what rustc makes of them.
pub struct Workspace {
    directory: PathBuf,
    pub has_attributes: bool,
}

/// One of rustc's errors. Without a place, `file` is empty.
#[derive(Debug, Default)]
pub struct Diagnostic {
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl Workspace {
    /// An empty one.
    pub fn new(parent: &Path, family: &str, has_attributes: bool) -> io::Result<Workspace> {
        let form = if has_attributes { "real" } else { "plain" };
        let directory = parent.join(format!("{family}-{form}"));
        if directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        Ok(Workspace { directory, has_attributes })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.directory.join(file)
    }

    pub fn write(&self, file: &str, text: &str) -> io::Result<()> {
        let path = self.path(file);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)
    }

    /// Builds the crate with a root file. It has at least one error if it fails.
    pub fn build(&self, root: &str, options: &[&str]) -> io::Result<Result<(), Vec<Diagnostic>>> {
        self.rustc(root, &[options, &["--cap-lints=allow"]].concat())
    }

    /// Builds it into `out`, as Cargo does a member of a workspace.
    #[cfg(test)]
    pub fn build_as_member(&self, root: &str) -> io::Result<Result<(), Vec<Diagnostic>>> {
        self.rustc(root, &["--out-dir", "out"])
    }

    fn rustc(&self, root: &str, options: &[&str]) -> io::Result<Result<(), Vec<Diagnostic>>> {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        let has_edition = options.iter().any(|option| option.starts_with("--edition"));
        rustc.args((!has_edition).then_some("--edition=2024"));
        // Without debug assertions, arithmetic wraps as it does in a kernel.
        rustc.current_dir(&self.directory).args(options).args([
            "--error-format=short",
            "-Cdebug-assertions=off",
            "-Ccodegen-units=1",
            "-Cstrip=debuginfo",
            root,
        ]);
        if self.has_attributes {
            let libraries = libraries()?;
            rustc.arg(format!("-Ldependency={}", libraries.display()));
            // The runtime's build script compiles a crate too.
            for script in fs::read_dir(libraries.with_file_name("build"))?.flatten() {
                rustc.arg(format!("-Ldependency={}", script.path().join("out").display()));
            }
            rustc.arg(format!("--extern=kernel_runtime={}", runtime(&libraries)?.display()));
        }
        let output = rustc.output()?;
        if output.status.success() {
            return Ok(Ok(()));
        }
        let report = String::from_utf8_lossy(&output.stderr);
        let mut errors = Vec::from_iter(report.lines().filter_map(Diagnostic::parse));
        if errors.is_empty() {
            let message = format!("rustc ends with {}: {report}", output.status);
            errors.push(Diagnostic { message, ..Diagnostic::default() });
        }
        Ok(Err(errors))
    }

    /// What an executable prints.
    pub fn run(&self, executable: &str) -> io::Result<String> {
        let output = Command::new(self.path(executable)).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        }
    }
}

impl Diagnostic {
    /// Reads `file:line:column: error..`.
    fn parse(text: &str) -> Option<Diagnostic> {
        let [file, line, _, message] = *Vec::from_iter(text.splitn(4, ':')) else { return None };
        let (line, message) = (line.parse().ok()?, message.trim().to_owned());
        message.starts_with("error").then(|| Diagnostic { file: file.to_owned(), line, message })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

/// Cargo's `deps`. Unless `KERNEL_FUZZ_DEPS` names one, it holds this program or is beside it.
fn libraries() -> io::Result<PathBuf> {
    if let Some(directory) = env::var_os("KERNEL_FUZZ_DEPS") {
        return std::path::absolute(directory);
    }
    let directory = env::current_exe()?.with_file_name("");
    Ok(if directory.ends_with("deps") { directory } else { directory.join("deps") })
}

/// Cargo keeps a build for each set of features. The newest is of the present source.
fn runtime(libraries: &Path) -> io::Result<PathBuf> {
    let is_runtime = |name: &str| name.starts_with("libkernel_runtime-") && name.ends_with(".rlib");
    let builds = fs::read_dir(libraries)?.flatten();
    let builds = builds.filter(|file| file.file_name().to_str().is_some_and(is_runtime));
    let newest = builds.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
    newest.map(|file| file.path()).ok_or_else(|| io::Error::other("kernel-runtime is not built"))
}
