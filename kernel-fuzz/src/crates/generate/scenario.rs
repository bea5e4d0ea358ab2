//! Spreads the items of a scenario and its competitor over a program.

use super::template::{Names, defined, uses};
use super::tree::{Form, Marking, ScopeId};
use super::{Binding, Generator};
use crate::crates::scenarios::{Action, Competitor, Scenario};

/// A template that has its scope. All have theirs before any is filled in, since they refer to each other.
struct Placed<'a> {
    template: &'a str,
    scope: ScopeId,
    marking: Marking,
    /// A word that means another item here than elsewhere.
    exception: Option<(&'a str, Binding)>,
}

/// One use of a scenario.
struct Layout<'a> {
    /// The module that holds all its items.
    home: ScopeId,
    /// Whether they are private to that.
    is_private: bool,
    names: Names,
    /// The scenario's own, then its call, then the competitor's.
    templates: Vec<Placed<'a>>,
}

impl Generator {
    /// Writes the items, and gives the text of the call, for the function whose scope is `body`.
    pub(super) fn scenario(
        &mut self,
        body: ScopeId,
        scenario: &Scenario,
        competitor: Option<(&Competitor, Marking)>,
    ) -> String {
        let is_private = self.random.one_in(5);
        let home = match is_private {
            true => self.random.pick(&Vec::from_iter(self.tree.outwards(self.tree.module(body)))),
            false => self.crate_for(body),
        };
        let mut layout =
            Layout { home, is_private, names: Names::default(), templates: Vec::new() };
        let is_forgetful =
            matches!(competitor, Some((Competitor { action: Action::Forget, .. }, _)));
        let forgotten = is_forgetful.then(|| self.random.below(scenario.items.len()));
        for (index, template) in scenario.items.iter().enumerate() {
            let marking = if forgotten == Some(index) { Marking::Plain } else { Marking::Device };
            self.place(&mut layout, template, marking);
        }
        let (template, marking) = (&scenario.call, Marking::Device);
        layout.templates.push(Placed { template, scope: body, marking, exception: None });
        if let Some((competitor, marking)) = competitor
            && !matches!(competitor.action, Action::Macro(_))
        {
            self.compete(&mut layout, body, scenario, competitor, marking);
        }
        let call = self.write(&mut layout, body, scenario);
        // A macro hides those that were defined before it.
        if let Some((competitor @ Competitor { action: Action::Macro(_), .. }, marking)) =
            competitor
        {
            self.compete(&mut layout, body, scenario, competitor, marking);
        }
        call
    }

    fn place<'a>(&mut self, layout: &mut Layout<'a>, template: &'a str, marking: Marking) {
        let scope = match layout.templates.last() {
            _ if layout.is_private && self.random.one_in(2) => layout.home,
            Some(last) if marking == Marking::Device && self.random.one_in(3) => {
                Some(last.scope).filter(|&it| self.tree[it].form.is_module()).unwrap_or(layout.home)
            }
            _ => self.somewhere_for(layout.home, marking),
        };
        if let Some(word) = defined(template) {
            let (name, audience) = (self.fresh(word), layout.is_private.then_some(layout.home));
            self.tree[scope].taken.insert(name.clone());
            layout.names.items.insert(word.into(), Binding { scope, name, audience });
        }
        layout.templates.push(Placed { template, scope, marking, exception: None });
    }

    fn compete<'a>(
        &mut self,
        layout: &mut Layout<'a>,
        body: ScopeId,
        scenario: &'a Scenario,
        competitor: &'a Competitor,
        marking: Marking,
    ) {
        let mut kind = competitor.kind.clone();
        match &competitor.action {
            Action::Add(items) => {
                // An impl may stand in the binary for a type of the library, if its trait does too.
                let home = layout.home;
                let root = self.tree.root(body);
                let is_called_here = uses(&scenario.call, "Rival");
                if is_called_here && !layout.is_private && defined(&items[0]) == Some("Rival") {
                    layout.home = self.random.pick(&[home, root]);
                }
                items.iter().for_each(|template| self.place(layout, template, marking));
            }
            Action::Hide(word) => {
                kind += &format!(", {}", self.copy(layout, scenario, word, marking))
            }
            Action::Shadow { name, item } => {
                let hider = self.shadow(body, name);
                let text = self.fill(hider.definition.scope, item, &mut layout.names);
                self.put(hider.definition.scope, text, marking);
                kind += &format!(", {}", hider.place);
            }
            Action::Macro(template) => {
                let definition = self.fill(body, template, &mut layout.names);
                kind += &format!(", {}", self.rival_macro(body, &definition, marking));
            }
            Action::Forget => {}
        }
        match marking {
            Marking::Device => self.program.marked.push(kind),
            Marking::Plain => self.program.competitors.push(kind),
        }
    }

    /// Places a copy of an item and its impls, which hides it from its last user. Says where.
    fn copy<'a>(
        &mut self,
        layout: &mut Layout<'a>,
        scenario: &'a Scenario,
        word: &'a str,
        marking: Marking,
    ) -> String {
        let last = layout.templates.iter().rposition(|it| uses(it.template, word));
        // Without one, the scenario's macro uses it, on behalf of the call.
        let user = last.unwrap_or(scenario.items.len());
        let is_impl = |template: &&String| template.starts_with("impl") && uses(template, word);
        let impls = Vec::from_iter(scenario.items[..user].iter().filter(is_impl));
        let (scope, hidden) = (layout.templates[user].scope, &layout.names.items[word]);
        let hider = self.hide(scope, hidden, !impls.is_empty(), marking);
        layout.templates[user].exception = Some((word, hider.binding));

        let (scope, exception) = (hider.definition.scope, Some((word, hider.definition)));
        let own = scenario.items.iter().find(|it| defined(it) == Some(word));
        let template = own.expect("a scenario defines what it hides");
        layout.templates.push(Placed { template, scope, marking, exception: exception.clone() });
        let outer = if layout.is_private { layout.home } else { self.tree.root(scope) };
        for template in impls {
            let scope = self.somewhere_for(outer, marking);
            layout.templates.push(Placed {
                template,
                scope,
                marking,
                exception: exception.clone(),
            });
        }
        hider.place
    }

    /// Fills in all the templates, and gives the call.
    fn write(&mut self, layout: &mut Layout, body: ScopeId, scenario: &Scenario) -> String {
        let (mut call, names) = (String::new(), &mut layout.names);
        for Placed { template, scope, marking, exception } in layout.templates.drain(..) {
            let usual = names.items.clone();
            names.items.extend(exception.map(|(word, binding)| (word.into(), binding)));
            let mut text = self.fill(scope, template, names);
            if scope == body {
                call = text;
                if let Some(rules) = &scenario.rules {
                    let definition = self.fill(body, rules, names);
                    self.device_macro(body, &definition);
                }
            } else {
                if let Some(word) = defined(template) {
                    let visibility = match self.tree[scope].form {
                        Form::Block | Form::Report => String::new(),
                        _ => self.visibility(scope, names.items[word].audience),
                    };
                    text = text.replacen("pub ", &visibility, 1);
                }
                self.put(scope, text, marking);
            }
            names.items = usual;
        }
        call
    }
}
