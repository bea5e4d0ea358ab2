//! Builds the text of small kernels.

use std::fmt::Write;

use kernel_ir::Module;

use super::stages;

/// Writes a kernel's text. `%i` is x, `%row` is y, and `%k` is an `i64` argument.
pub(super) struct Kernel {
    params: String,
    pub body: String,
    names: u32,
}

impl Kernel {
    pub fn new(params: &[&str]) -> Self {
        let params = params.iter().map(|param| format!("param {param}\n")).collect();
        Kernel { params, body: String::new(), names: 0 }
    }

    pub fn line(&mut self, text: &str) {
        writeln!(self.body, "{text}").unwrap();
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Defines a value. `definition` is what follows its name.
    pub fn value(&mut self, definition: &str) -> String {
        let name = format!("%{}", self.name());
        self.line(&format!("{name} {definition}"));
        name
    }

    pub fn check(&mut self, place: &str) {
        let (buffer, rest) = place.split_once('[').unwrap();
        let index = rest.split(' ').next().unwrap();
        let len = self.value(&format!("= len {buffer}"));
        let inside = self.value(&format!("= ult {index}, {len}"));
        self.line(&format!("check {inside} else !bounds({len}, {index})"));
    }

    pub fn load(&mut self, ty: &str, place: &str) -> String {
        self.check(place);
        self.value(&format!(": {ty} = load {place}"))
    }

    pub fn store(&mut self, place: &str, value: &str) {
        self.check(place);
        self.line(&format!("store {place} = {value}"));
    }

    pub fn when(&mut self, condition: &str, then: impl FnOnce(&mut Self)) {
        let label = self.name();
        self.line(&format!("if '{label} {condition} {{"));
        then(self);
        self.line(&format!("break '{label}\n}} else {{\nbreak '{label}\n}}"));
    }

    pub fn return_unless(&mut self, condition: &str) {
        let label = self.name();
        self.line(&format!("if '{label} {condition} {{\nbreak '{label}\n}} else {{\nreturn\n}}"));
    }

    pub fn stages(&self) -> Vec<Module> {
        let text = format!(
            "kernel test lowered\nparam k: value u64\n{}site !bounds {{usize}} \" \" {{usize}}\n\
             entry {{\n%i = grid_index x\n%row = grid_index y\n%k: i64 = argument 48\n{}return\n}}",
            self.params, self.body
        );
        stages(text.parse().unwrap_or_else(|error| panic!("{error}\n{text}")))
    }
}
