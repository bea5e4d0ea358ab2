//! The pieces that programs are made of, read from the text files beside this one.
//!
//! ```text
//! item pub struct @Meter(pub u32);
//! item impl ~Meter { pub fn %get(&self) -> u32 { self.0 + #n } }
//! call ^Rival ~Meter(x).%get()
//! hide type: Meter
//! value by-value trait: impl ~Rival for ~Meter {}
//! ```
//!
//! An empty line ends a scenario, and an indented one continues the line before. Each `item` is device code, in a
//! module of its own choice. A `rules` is a device macro. The `call` is the body of a function from `x` to a `u32`.
//! Any other line is a [`Competitor`], with its kind before the colon and ` & ` between its items.
//!
//! | In a template | Becomes |
//! |---|---|
//! | `@Name` | A name that no other program has, which this item defines |
//! | `~Name` | A path to that item, with the imports that it needs |
//! | `^Name` | Nothing, but that trait is brought into scope, if there is one |
//! | `%name` | A member's or macro's name that no other program has |
//! | `#n`, `#int` | A number that is new, and another narrow integer type than the last |

use std::sync::LazyLock;

const FILES: [&str; 4] = [
    include_str!("names.txt"),
    include_str!("methods.txt"),
    include_str!("operators.txt"),
    include_str!("standard.txt"),
];

const BY_VALUE: &str = "pub trait @Rival: Sized { fn %get(self) -> u32 { #n } }";
const BY_REFERENCE: &str = "pub trait @Rival { fn %get(&self) -> u32 { #n } }";

pub static SCENARIOS: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
    let text = FILES.join("\n").replace("\n    ", " ");
    text.split("\n\n").map(Scenario::parse).collect()
});

#[derive(Default)]
pub struct Scenario {
    pub items: Vec<String>,
    /// The name and the rules of a macro.
    pub rules: Option<String>,
    pub call: String,
    pub competitors: Vec<Competitor>,
}

#[derive(Clone)]
pub struct Competitor {
    pub kind: String,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    /// `add`: items, anywhere. `value` and `reference` also add a trait `Rival`, whose `%get` takes `self` so.
    Add(Vec<String>),
    /// `hide`: a copy of the item of this name and of its impls, which the last template to use the name gets.
    Hide(String),
    /// `shadow`: a standard name and then an item of that name, in the scope of the call.
    Shadow { name: String, item: String },
    /// `macro`: the name and the rules of a macro, in the scope of the call.
    Macro(String),
    /// One of the scenario's own items lacks its attribute.
    Forget,
}

impl Scenario {
    fn parse(text: &str) -> Scenario {
        let mut scenario = Scenario::default();
        for line in text.lines().filter(|line| !line.starts_with("//")) {
            match first_word(line) {
                ("item", item) => scenario.items.push(item.into()),
                ("rules", rules) => scenario.rules = Some(rules.into()),
                ("call", call) => scenario.call = call.into(),
                (action, rest) => scenario.competitors.push(Competitor::parse(action, rest)),
            }
        }
        scenario
    }
}

impl Competitor {
    fn parse(action: &str, text: &str) -> Competitor {
        let (kind, text) = text.split_once(": ").unwrap_or_else(|| panic!("no kind in `{text}`"));
        let kind = if action == "hide" { format!("hiding {kind}") } else { kind.into() };
        let add = |rival: Option<&str>| {
            Action::Add(rival.into_iter().chain(text.split(" & ")).map(String::from).collect())
        };
        let action = match action {
            "add" => add(None),
            "value" => add(Some(BY_VALUE)),
            "reference" => add(Some(BY_REFERENCE)),
            "hide" => Action::Hide(text.into()),
            "shadow" => {
                let (name, item) = first_word(text);
                Action::Shadow { name: name.into(), item: item.into() }
            }
            "macro" => Action::Macro(text.into()),
            _ => panic!("`{action}` is no action"),
        };
        Competitor { kind, action }
    }

    /// Whether the language supports it as device code.
    pub fn may_be_marked(&self) -> bool {
        match &self.action {
            Action::Add(items) => !items.iter().any(|item| item.contains(" Drop for ")),
            Action::Hide(_) => true,
            Action::Macro(rules) => rules.starts_with('%'),
            Action::Shadow { .. } | Action::Forget => false,
        }
    }
}

/// Splits it from the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}
