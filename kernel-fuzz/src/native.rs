//! Has rustc compile a kernel's native code, as it would in a user's release build, and loads that.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, io, process, thread};

use kernel_runtime::__private::native::{Compiled, Native};

use crate::rustc::Workspace;

/// Fails with `NotFound` where there is no rustc.
pub fn load(code: &str) -> io::Result<Compiled> {
    // The system takes a path that it has loaded before for the same library.
    let mut hasher = DefaultHasher::new();
    (code, process::id(), thread::current().id()).hash(&mut hasher);
    let workspace =
        Workspace::new(&env::temp_dir(), &format!("kernel-native-{:x}", hasher.finish()), true)?;
    let export = "#[unsafe(no_mangle)] static RUN: Native = run;";
    workspace.write(
        "native.rs",
        &format!("use kernel_runtime::__private::native::*; {export} {code}"),
    )?;
    let built = workspace.build("native.rs", &["--crate-type=cdylib", "-Copt-level=3", "-onative"]);
    let loaded = built.and_then(|built| {
        built.map_err(|errors| io::Error::other(errors[0].to_string()))?;
        // SAFETY: the library has no initialisers and is never unloaded, and `RUN` has this type. It was built with the
        // runtime that this program has.
        unsafe {
            let library =
                libloading::Library::new(workspace.path("native")).map_err(io::Error::other)?;
            let run = Box::leak(Box::new(library))
                .get::<*const Native>(b"RUN")
                .map_err(io::Error::other)?;
            Ok(Compiled::new(**run, code.contains("MAY_BLOCK: bool = true")))
        }
    });
    std::fs::remove_dir_all(workspace.path(""))?;
    loaded
}
