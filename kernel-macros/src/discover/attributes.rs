//! What an item's attributes say of it.

use kernel_compiler::front::is_inert_attribute;

use super::lex::Tokens;

#[derive(Default)]
pub struct Attributes {
    /// `cfg` predicates.
    pub conditions: Vec<String>,
    pub is_device: bool,
    /// Whether that is written without a path.
    pub is_bare: bool,
    pub is_kernel: bool,
    /// Whether anything may remove the item before `#[device]` sees it.
    pub is_doubtful: bool,
    /// Whether one may be a macro that we do not know, which may even be `#[device]` by another name.
    pub has_macro: bool,
    /// Whether a `cfg_attr` may add such a one.
    pub may_have_macro: bool,
    pub has_derive: bool,
    /// Whether a `cfg_attr` decides if or where the item is.
    pub is_unknown: bool,
    pub shares_macros: bool,
    pub is_exported: bool,
    pub path: Option<String>,
}

impl Attributes {
    /// Reads the attribute in the brackets at `open`.
    pub fn add(&mut self, tokens: &Tokens, open: usize) {
        let inside = tokens.inside(open);
        let after = tokens.find(inside.clone(), &["(", "="]).unwrap_or(inside.end);
        let name = tokens.text(after.saturating_sub(1));
        let mentions = |words: &[&str]| inside.clone().any(|at| words.contains(&tokens.text(at)));
        self.is_doubtful |= match name {
            "device" => {
                !matches!(tokens.text(inside.start), "device" | "kernel_runtime") || self.is_device
            }
            "cfg" | "cfg_attr" => true,
            _ => !self.is_device && !is_inert_attribute(name),
        };
        match name {
            "device" => (self.is_device, self.is_bare) = (true, inside.len() == 1),
            "kernel" => self.is_kernel = true,
            "derive" => self.has_derive = true,
            "macro_use" => self.shares_macros = true,
            "macro_export" => self.is_exported = true,
            "cfg_attr" => {
                self.is_unknown |= mentions(&["cfg", "path"]);
                self.has_macro |= mentions(&["device", "kernel"]);
                self.may_have_macro |= tokens.outermost(tokens.inside(after)).any(|at| {
                    let added = tokens.text(at + 1);
                    tokens.text(at) == "," && added != ")" && !is_inert_attribute(added)
                });
            }
            "test" | "bench" => self.conditions.push("test".into()),
            "path" => self.path = tokens.string(after + 1).map(String::from),
            "cfg" if tokens[after].last > after => {
                self.conditions.push(tokens.between(after).trim().trim_end_matches(',').into());
            }
            // After a derive it is that one's helper.
            _ => {
                self.has_macro |= !self.has_derive
                    && !is_inert_attribute(name)
                    && !mentions(&["rustfmt", "clippy"])
            }
        }
    }
}
