//! What rustc makes of programs. Many go into one crate, since starting rustc and linking are slow.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use crate::family::Family;

/// What each [oracle](Family::oracle) may call.
const CATCH: &str = r#"
fn catch<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::set_hook(Box::new(|_| {}));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).map_err(|payload| {
        let fixed = payload.downcast_ref::<&str>().map(|text| text.to_string());
        fixed.or(payload.downcast_ref::<String>().cloned()).unwrap()
    })
}
"#;

/// The lines that each program prints. They are kept in `directory`, so that the same programs need no
/// rustc the next time.
pub fn answers(
    family: &dyn Family,
    programs: &[String],
    directory: &Path,
) -> io::Result<Vec<Vec<String>>> {
    let source = family.oracle(programs) + CATCH;
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    let stem = directory.join(format!("oracle_{:016x}", hasher.finish()));
    let answers = stem.with_extension("txt");
    if !answers.exists() {
        fs::write(&answers, compile_and_run(&source, &stem)?)?;
    }
    let text = fs::read_to_string(answers)?;
    let lines = |text: &str| text.lines().map(str::to_owned).collect();
    let all: Vec<_> = text.split_terminator("\n\n").map(lines).collect();
    if all.len() != programs.len() || !text.ends_with("\n\n") {
        return Err(io::Error::other(format!("{}.txt is incomplete", stem.display())));
    }
    Ok(all)
}

fn compile_and_run(source: &str, executable: &Path) -> io::Result<Vec<u8>> {
    let run = |command: &mut Command| {
        let output = command.output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        }
    };
    let path = executable.with_extension("rs");
    fs::write(&path, source)?;
    // Without debug assertions, arithmetic wraps as it does in a release build.
    run(Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--cap-lints=allow",
            "-Cdebug-assertions=off",
            "-Ccodegen-units=1",
        ])
        .args([&path, Path::new("-o"), executable]))?;
    let answers = run(&mut Command::new(executable))?;
    fs::remove_file(path).and(fs::remove_file(executable))?;
    Ok(answers)
}
