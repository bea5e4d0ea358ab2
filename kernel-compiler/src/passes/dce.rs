//! Removes the instructions, results, parameters and slots that no effect depends on.
//!
//! Everything starts dead, so that a cycle through a loop's parameters or a slot stays dead. Loops
//! are kept, in callees too, because one that never ends is an effect.

use kernel_ir::{
    Address, Base, Def, Exit, Function, FunctionId, Id, IdMap, ImageOp, Inst, Label, Module, Op,
    Region, Root, SlotId, Value,
};

/// Gives the number of instructions that are left.
pub(super) fn run(module: &Module, f: &mut Function) -> usize {
    let mut body = std::mem::take(&mut f.body);
    let nodes = 1 + f.values.len() + f.slots.len() + f.label_count();
    let mut graph = Graph {
        f,
        heads: vec![0; nodes],
        edges: Vec::new(),
        live: vec![false; nodes],
        calls: Vec::new(),
        enclosing: Vec::new(),
        constructs: IdMap::default(),
    };
    graph.link(&mut body, EFFECTS);
    graph.mark(EFFECTS);
    for (call, callee) in std::mem::take(&mut graph.calls) {
        if !graph.live[call] && has_loop(module, callee) {
            graph.mark(call);
        }
    }
    let size = graph.sweep(&mut body);
    f.body = body;
    size
}

fn has_loop(module: &Module, function: FunctionId) -> bool {
    let mut has = false;
    module.functions[function].body.walk(&mut |inst: &Inst| match *inst {
        Inst::Loop { .. } => has = true,
        Inst::Call { function, .. } => has = has || has_loop(module, function),
        _ => {}
    });
    has
}

/// A value, a slot's contents, a construct, or [`EFFECTS`].
type Node = usize;

/// What the function does, and also the construct that encloses all others.
const EFFECTS: Node = 0;

struct Construct {
    depth: usize,
    results: Vec<Value>,
    params: Vec<Value>,
}

/// Which nodes need which. A `Let`'s operands need no edges, as its `Op` lists them.
struct Graph<'f> {
    f: &'f Function,
    /// Each node's last edge, counted from 1.
    heads: Vec<usize>,
    /// Each edge's target, and its source's edge before.
    edges: Vec<(Node, usize)>,
    live: Vec<bool>,
    calls: Vec<(Node, FunctionId)>,
    enclosing: Vec<Node>,
    constructs: IdMap<Label, Construct>,
}

#[inline(always)]
fn node(value: Value) -> Node {
    1 + value.index()
}

impl Graph<'_> {
    fn slot(&self, slot: SlotId) -> Node {
        1 + self.f.values.len() + slot.index()
    }

    fn construct(&self, label: Label) -> Node {
        1 + self.f.values.len() + self.f.slots.len() + label.index()
    }

    fn memory(&self, address: &Address) -> Node {
        match address.base {
            Base::Root(Root::Slot(slot)) => self.slot(slot),
            _ => EFFECTS,
        }
    }

    fn needs(&mut self, from: Node, to: Node) {
        let head = &mut self.heads.as_mut_slice()[from];
        self.edges.push((to, *head));
        *head = self.edges.len();
    }

    fn link(&mut self, region: &mut Region, parent: Node) {
        for inst in region.insts.as_mut_slice() {
            let owner = match inst {
                Inst::Let(_) => continue,
                Inst::Load { results, from, .. } => {
                    self.needs(node(results[0]), self.memory(from));
                    self.link_siblings(results)
                }
                Inst::Call { results, .. } if results.is_empty() => continue,
                Inst::Image { op: ImageOp::Store, .. } => EFFECTS,
                Inst::Call { results, function, .. } => {
                    self.calls.push((node(results[0]), *function));
                    self.link_siblings(results)
                }
                Inst::Image { results, .. } => self.link_siblings(results),
                Inst::Store { to, .. } => self.memory(to),
                Inst::Check { .. } | Inst::Atomic { .. } | Inst::Sync { .. } | Inst::Report(_) => {
                    EFFECTS
                }
                Inst::Block { label, .. } | Inst::If { label, .. } | Inst::Loop { label, .. } => {
                    let label = *label;
                    self.link_construct(inst, label, parent);
                    continue;
                }
            };
            self.needs(owner, parent);
            inst.operands_mut(|value| self.needs(owner, node(*value)));
        }
        match &mut region.exit {
            Exit::Break(label, values) => self.link_jump(*label, values, |c| &c.results),
            Exit::Continue(label, values) => self.link_jump(*label, values, |c| &c.params),
            Exit::Unreachable => {}
            exit => {
                self.needs(EFFECTS, parent);
                exit.operands_mut(|value| self.needs(EFFECTS, node(*value)));
            }
        }
    }

    /// Lets the first result stand for an instruction that gives all its results or none.
    fn link_siblings(&mut self, results: &[Value]) -> Node {
        for &other in &results[1..] {
            self.needs(node(other), node(results[0]));
        }
        node(results[0])
    }

    fn link_construct(&mut self, inst: &mut Inst, label: Label, parent: Node) {
        let this = self.construct(label);
        self.needs(this, parent);
        let results = inst.results().to_vec();
        results.iter().for_each(|&result| self.needs(node(result), this));
        let params = match inst {
            Inst::If { condition, .. } => {
                self.needs(this, node(*condition));
                Vec::new()
            }
            Inst::Loop { params, init, .. } => {
                self.needs(EFFECTS, this);
                params.iter().zip(init).for_each(|(p, init)| self.needs(node(*p), node(*init)));
                params.clone()
            }
            _ => Vec::new(),
        };
        self.enclosing.push(this);
        self.constructs.insert(label, Construct { depth: self.enclosing.len(), results, params });
        inst.regions_mut(|region| self.link(region, this));
        self.enclosing.pop();
    }

    fn link_jump(&mut self, label: Label, values: &[Value], bound: fn(&Construct) -> &[Value]) {
        if let Some(&innermost) = self.enclosing[self.constructs[label].depth..].last() {
            self.needs(self.construct(label), innermost);
        }
        for (at, &value) in values.iter().enumerate() {
            self.needs(node(bound(&self.constructs[label])[at]), node(value));
        }
    }

    fn mark(&mut self, root: Node) {
        let mut pending = vec![root];
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut self.live.as_mut_slice()[at], true) {
                continue;
            }
            if at != EFFECTS && at <= self.f.values.len() {
                match self.f.def(Value::new(at - 1)) {
                    Def::Op(Op::AddressOf(Root::Slot(slot))) => pending.push(self.slot(slot)),
                    Def::Op(op) => op.operands(|value| pending.push(node(value))),
                    _ => {}
                }
            }
            let mut edge = self.heads.as_slice()[at];
            while edge != 0 {
                let (to, before) = self.edges.as_slice()[edge - 1];
                pending.push(to);
                edge = before;
            }
        }
    }

    /// Keeps the `values` whose counterparts in `bound` are live.
    fn keep(&self, values: &mut Vec<Value>, bound: &[Value]) {
        if !values.is_empty() {
            let mut bound = bound.iter();
            values.retain(|_| bound.next().is_some_and(|&value| self.live[node(value)]));
        }
    }

    fn sweep(&self, region: &mut Region) -> usize {
        let mut size = 0;
        region.insts.retain_mut(|inst| {
            let owner = match inst {
                Inst::Let(value) => node(*value),
                Inst::Image { op: ImageOp::Store, .. } => EFFECTS,
                Inst::Load { results, .. }
                | Inst::Call { results, .. }
                | Inst::Image { results, .. } => match results.first() {
                    Some(&first) => node(first),
                    None => return false,
                },
                Inst::Store { to, .. } => self.memory(to),
                Inst::Check { .. } | Inst::Atomic { .. } | Inst::Sync { .. } | Inst::Report(_) => {
                    EFFECTS
                }
                Inst::Block { label, results, .. }
                | Inst::If { label, results, .. }
                | Inst::Loop { label, results, .. } => {
                    self.keep(results, &self.constructs[*label].results);
                    self.construct(*label)
                }
            };
            if !self.live.as_slice()[owner] {
                return false;
            }
            if let Inst::Loop { label, params, init, .. } = inst {
                self.keep(params, &self.constructs[*label].params);
                self.keep(init, &self.constructs[*label].params);
            }
            size += 1;
            inst.regions_mut(|inner| size += self.sweep(inner));
            true
        });
        match &mut region.exit {
            Exit::Break(label, values) => self.keep(values, &self.constructs[*label].results),
            Exit::Continue(label, values) => self.keep(values, &self.constructs[*label].params),
            _ => {}
        }
        size
    }
}
