//! The functions that hold the scenarios' calls, and the kernel that adds them up.

use std::mem;

use super::tree::{BINARY, Form, Item, LIBRARY, Marking, ScopeId};
use super::{Binding, Generator};
use crate::crates::scenarios::{Competitor, Scenario};

/// A device function from `x` to a `u32`.
struct Site {
    /// The function, or its type.
    binding: Binding,
    /// What follows the path of the binding in a call.
    suffix: String,
}

impl Generator {
    /// Writes a function for each scenario. The last may be the kernel itself.
    pub(super) fn sites(&mut self, scenarios: &[(&Scenario, Option<Competitor>)], of: Marking) {
        let report = self.tree.add(Some(BINARY), String::new(), Form::Report);
        let scope = if self.random.one_in(3) { report } else { BINARY };
        let kernel = self.tree.add(Some(scope), String::new(), Form::Body);
        let (mut uncalled, mut own) = (Vec::new(), "0".to_owned());
        for (index, (scenario, competitor)) in scenarios.iter().enumerate() {
            let competitor = competitor.as_ref().map(|competitor| (competitor, of));
            if index + 1 == scenarios.len() && self.random.one_in(3) {
                own = self.scenario(kernel, scenario, competitor);
            } else {
                let site = self.site(scenario, competitor, &mut uncalled);
                uncalled.push(site);
            }
        }
        let body = self.body(kernel, &own, uncalled);
        let (host, run) = (self.fresh("host"), self.fresh("run"));
        let plain = |text| Item { text, marking: Marking::Plain };
        self.tree[scope].items.extend([
            plain(format!("fn {host}(x: u32) -> u32 {body}")),
            plain(format!("#[kernel] fn {run}(x: u32) -> u32 {body}")),
        ]);
        let call = format!("report!({}, {host}, {run});", self.program.seed);
        self.tree[report].items.push(plain(call));
    }

    /// Writes a function that holds a scenario's call. It calls some of the earlier ones too.
    fn site(
        &mut self,
        scenario: &Scenario,
        competitor: Option<(&Competitor, Marking)>,
        uncalled: &mut Vec<Site>,
    ) -> Site {
        let root = self.random.pick(&[BINARY, BINARY, LIBRARY]);
        let module = self.somewhere(root);
        let is_in_block = self.tree[module].form != Form::Device && self.random.one_in(6);
        let scope = match is_in_block {
            true => self.tree.add(Some(module), String::new(), Form::Block),
            false => module,
        };
        let inside = self.tree.add(Some(scope), String::new(), Form::Body);
        let own = self.scenario(inside, scenario, competitor);
        let callees = uncalled.extract_if(.., |site| {
            (root == BINARY || self.tree.root(site.binding.scope) == root) && self.random.one_in(2)
        });
        let callees = callees.collect();
        let (body, function) = (self.body(inside, &own, callees), self.fresh("site"));
        let (generics, arguments) = self.random.pick(&[("", ""), ("", ""), ("<S>", "::<u8>")]);
        let text = format!("pub fn {function}{generics}(x: u32) -> u32 {body}");
        // Only a member can be reached from outside its block.
        let (name, suffix) = if is_in_block || self.random.one_in(5) {
            let owner = self.fresh("Site");
            self.put(module, format!("pub struct {owner};"), Marking::Device);
            self.put(scope, format!("impl {owner} {{ {text} }}"), Marking::Device);
            (owner, format!("::{function}{arguments}"))
        } else {
            self.put(module, text, Marking::Device);
            (function, arguments.into())
        };
        Site { binding: Binding { scope: module, name, audience: None }, suffix }
    }

    /// The block that adds the results of some functions to a scenario's call.
    fn body(&mut self, scope: ScopeId, own: &str, callees: Vec<Site>) -> String {
        let mut sum = match self.random.one_in(6) {
            true => format!("let own = |x: u32| -> u32 {{ {own} }}; own(x)"),
            false => format!("let own: u32 = {{ {own} }}; own"),
        };
        for Site { binding, suffix } in callees {
            sum += &format!(" + {}{suffix}(x)", self.refer(scope, &binding));
        }
        let imports = mem::take(&mut self.tree[scope].imports).into_iter().map(|it| it + " ");
        format!("{{ {}{sum} }}", String::from_iter(imports))
    }
}
