//! Reads one function.

use super::lex::Result;
use super::parse::{Names, Parser};
use crate::{
    Address, AtomicOp, Axis, Base, BinaryOp, CastOp, CompareOp, CopyStep, Exit, Fault, Function,
    ImageOp, InlinePtx, Inst, Label, MAX_NESTING, MatrixOp, MatrixType, Op, Ordering, Overflow,
    ParamId, PtxKind, Query, Region, Root, Scope, Slot, SlotId, SyncOp, Type, UnaryOp, Value,
};

/// Reads what follows a function's name.
pub(super) fn parse_function(module: &mut Parser<'_>, name: String) -> Result<Function> {
    let mut parser = FunctionParser {
        module,
        function: Function::new(name),
        values: Names::new('%', "a value"),
        labels: Names::new('\'', "a label"),
        slots: Names::new('$', "a slot"),
    };
    parser.header()?;
    parser.function.body = parser.body()?;
    Ok(parser.function)
}

struct FunctionParser<'p, 't> {
    module: &'p mut Parser<'t>,
    function: Function,
    values: Names<'t, Value>,
    labels: Names<'t, Label>,
    slots: Names<'t, SlotId>,
}

/// A name that is being declared, and its type if that is written.
type Binding<'t> = (&'t str, Option<Type>);

/// A construct whose region is being read.
struct Open {
    construct: Inst,
    /// The instructions before the construct.
    before: Vec<Inst>,
    in_else: bool,
}

impl<'t> FunctionParser<'_, 't> {
    fn eat(&mut self, token: &str) -> bool {
        self.module.tokens.eat(token)
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.module.tokens.expect(token)
    }

    fn peek(&self) -> &'t str {
        self.module.tokens.peek()
    }

    fn fail<T>(&self, message: &str) -> Result<T> {
        Err(self.module.tokens.error(message.into()))
    }

    /// Items between commas, up to a closing bracket or the first without a comma after it.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut more = !matches!(self.peek(), ")" | "}");
        while more {
            items.push(item(self)?);
            more = self.eat(",");
        }
        Ok(items)
    }

    /// A list in parentheses, which may be left out if it is empty.
    fn tuple<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")")?;
        Ok(items)
    }

    fn header(&mut self) -> Result<()> {
        let params = self.tuple(Self::binding)?;
        self.function.params = self.bind(&params)?;
        if self.eat("->") {
            self.function.results = self.list(Self::ty)?;
        }
        self.expect("{")?;
        while self.eat("slot") {
            let tokens = &mut self.module.tokens;
            let name = self.slots.name(tokens)?;
            let slot = Slot { size: tokens.property("size")?, align: tokens.property("align")? };
            self.slots.declare(tokens, name, self.function.slots.push(slot))?;
        }
        Ok(())
    }

    /// Reads up to the function's closing brace. It keeps its own stack, because the runtime parses
    /// on whatever thread launches a kernel.
    fn body(&mut self) -> Result<Region> {
        let mut open: Vec<Open> = Vec::new();
        let mut insts = Vec::new();
        loop {
            let Some(exit) = self.exit()? else {
                let inst = self.inst()?;
                if inst.label().is_none() {
                    insts.push(inst);
                } else if open.len() == MAX_NESTING {
                    return self.fail("control flow nests too deeply");
                } else {
                    self.expect("{")?;
                    let before = std::mem::take(&mut insts);
                    open.push(Open { construct: inst, before, in_else: false });
                }
                continue;
            };
            self.expect("}")?;
            let region = Region { insts: std::mem::take(&mut insts), exit };
            let Some(mut top) = open.pop() else { return Ok(region) };
            match &mut top.construct {
                Inst::If { then, .. } if !top.in_else => {
                    *then = region;
                    self.expect("else")?;
                    self.expect("{")?;
                    open.push(Open { in_else: true, ..top });
                    continue;
                }
                Inst::If { otherwise: body, .. }
                | Inst::Block { body, .. }
                | Inst::Loop { body, .. } => *body = region,
                _ => unreachable!("only constructs are opened"),
            }
            insts = top.before;
            insts.push(top.construct);
        }
    }

    fn exit(&mut self) -> Result<Option<Exit>> {
        Ok(Some(if self.eat("break") {
            Exit::Break(self.labels.find(&mut self.module.tokens)?, self.list(Self::value)?)
        } else if self.eat("continue") {
            Exit::Continue(self.labels.find(&mut self.module.tokens)?, self.list(Self::value)?)
        } else if self.eat("return") {
            Exit::Return(self.list(Self::value)?)
        } else if self.eat("fault") {
            Exit::Fault(self.fault()?)
        } else if self.eat("unreachable") {
            Exit::Unreachable
        } else {
            return Ok(None);
        }))
    }

    /// An instruction, up to its first region if it has any.
    fn inst(&mut self) -> Result<Inst> {
        if self.eat("store") {
            let to = self.address()?;
            self.expect("=")?;
            let values = self.list(Self::value)?;
            return Ok(Inst::Store { values, to, source: self.module.source()? });
        }
        if self.eat("check") {
            let condition = self.value()?;
            self.expect("else")?;
            return Ok(Inst::Check { condition, fault: self.fault()? });
        }
        if self.eat("report") {
            return self.fault().map(Inst::Report);
        }
        let mut bindings = Vec::new();
        if self.peek().starts_with('%') {
            bindings = self.list(Self::binding)?;
            self.expect("=")?;
        }
        let empty = Region::default;
        Ok(if self.eat("load") {
            let from = self.address()?;
            Inst::Load { results: self.bind(&bindings)?, from, source: self.module.source()? }
        } else if self.eat("atomic") {
            let op = self.module.tokens.read("an atomic operation", AtomicOp::from_name)?;
            let (ordering, at, args) =
                (self.ordering()?, self.address()?, self.tuple(Self::value)?);
            let (results, source) = (self.bind(&bindings)?, self.module.source()?);
            Inst::Atomic { op, ordering, results, at, args, source }
        } else if let Some(op) = self.sync_op()? {
            let args = self.tuple(Self::value)?;
            Inst::Sync { op, results: self.bind(&bindings)?, args, source: self.module.source()? }
        } else if let Some((op, image)) = self.image_op()? {
            let (args, results) = (self.tuple(Self::value)?, self.bind(&bindings)?);
            Inst::Image { op, image, results, args, source: self.module.source()? }
        } else if self.eat("call") {
            let (function, args) = (self.module.callee()?, self.tuple(Self::value)?);
            Inst::Call { results: self.bind(&bindings)?, function, args }
        } else if self.eat("block") {
            Inst::Block { label: self.label()?, results: self.bind(&bindings)?, body: empty() }
        } else if self.eat("if") {
            let (label, condition, results) = (self.label()?, self.value()?, self.bind(&bindings)?);
            Inst::If { label, results, condition, then: empty(), otherwise: empty() }
        } else if self.eat("loop") {
            let (label, results) = (self.label()?, self.bind(&bindings)?);
            let (params, init): (Vec<_>, _) = self.tuple(Self::loop_param)?.into_iter().unzip();
            Inst::Loop { label, results, params: self.bind(&params)?, init, body: empty() }
        } else if let [(name, written)] = bindings[..] {
            let op = self.op()?;
            let Some(ty) = written.or_else(|| self.result_type(op)) else {
                return self.fail("this operation's result needs a type");
            };
            let value = self.function.computed(ty, op);
            Inst::Let(self.values.declare(&self.module.tokens, name, value)?)
        } else {
            return Err(self.module.tokens.expected("an instruction or an exit"));
        })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.module.tokens.read("an ordering", Ordering::from_name)
    }

    fn sync_op(&mut self) -> Result<Option<SyncOp>> {
        Ok(Some(match () {
            _ if self.eat("barrier") => SyncOp::Barrier,
            _ if self.eat("ptx") => {
                let kind = self.module.tokens.read("a kind of PTX", PtxKind::from_name)?;
                SyncOp::Ptx(InlinePtx {
                    kind,
                    text: self.module.tables.find(&mut self.module.tokens)?,
                })
            }
            _ if self.eat("matrix") => SyncOp::Matrix(
                self.module.tokens.read("an operation on matrices", MatrixOp::from_name)?,
                self.module.tokens.read("a type of matrix", MatrixType::from_name)?,
            ),
            _ if self.eat("copies") => {
                SyncOp::Copy(self.module.tokens.read("a step of a copy", CopyStep::from_name)?)
            }
            _ if self.eat("vote") => SyncOp::Vote,
            _ if self.eat("shuffle") => SyncOp::Shuffle,
            _ if self.eat("ballot") => SyncOp::Ballot,
            _ if self.eat("match") => SyncOp::Match,
            _ if self.eat("subgroup_barrier") => SyncOp::SubgroupBarrier,
            _ if self.eat("fence") => SyncOp::Fence(self.ordering()?),
            _ if self.eat("uniform") => {
                SyncOp::Uniform(self.module.tokens.read("a scope", Scope::from_name)?)
            }
            _ => return Ok(None),
        }))
    }

    fn image_op(&mut self) -> Result<Option<(ImageOp, ParamId)>> {
        Ok(Some(match () {
            _ if self.eat("texel_load") => (ImageOp::Load, self.module.param()?),
            _ if self.eat("texel_store") => (ImageOp::Store, self.module.param()?),
            _ if self.eat("sample") => {
                let image = self.module.param()?;
                self.expect("with")?;
                (ImageOp::Sample(self.module.param()?), image)
            }
            _ => return Ok(None),
        }))
    }

    fn op(&mut self) -> Result<Op> {
        let name = self.module.tokens.take();
        Ok(match name {
            "select" => Op::Select(self.value()?, self.next_value()?, self.next_value()?),
            "fma" => Op::Fma(self.value()?, self.next_value()?, self.next_value()?),
            "flushing_fma" => {
                Op::FlushingFma(self.value()?, self.next_value()?, self.next_value()?)
            }
            "mul_add" => Op::MulAdd(self.value()?, self.next_value()?, self.next_value()?),
            "argument" => Op::Argument(self.module.tokens.number()?),
            "len" => Op::Len(self.module.param()?),
            "address_of" => Op::AddressOf(self.root()?),
            "offset" => Op::Offset(self.value()?, self.next_value()?),
            "checking" => Op::Checking,
            _ if let Some(op) = Overflow::from_name(name) => {
                Op::Fits(op, self.value()?, self.next_value()?)
            }
            _ if let Some(op) = BinaryOp::from_name(name) => {
                Op::Binary(op, self.value()?, self.next_value()?)
            }
            _ if let Some(op) = CompareOp::from_name(name) => {
                Op::Compare(op, self.value()?, self.next_value()?)
            }
            _ if let Some(op) = UnaryOp::from_name(name) => Op::Unary(op, self.value()?),
            _ if let Some(op) = CastOp::from_name(name) => Op::Cast(op, self.value()?),
            _ if let Some(query) = Query::from_name(name) => {
                Op::Query(query, self.module.tokens.read("an axis", Axis::from_name)?)
            }
            _ => return self.fail(&format!("`{name}` is not an operation")),
        })
    }

    fn result_type(&self, op: Op) -> Option<Type> {
        match op {
            Op::Unary(_, a)
            | Op::Binary(_, a, _)
            | Op::Select(_, a, _)
            | Op::Fma(a, ..)
            | Op::FlushingFma(a, ..)
            | Op::MulAdd(a, ..) => Some(self.function.ty(a)),
            Op::Compare(..) | Op::Checking | Op::Fits(..) => Some(Type::Bool),
            Op::Len(_) => Some(Type::I64),
            Op::Query(query, _) => Some(query.ty()),
            Op::AddressOf(_) | Op::Offset(..) => Some(Type::Ptr),
            Op::Cast(..) | Op::Argument(_) => None,
        }
    }

    fn fault(&mut self) -> Result<Fault> {
        let site = self.module.sites.find(&mut self.module.tokens)?;
        let values = self.tuple(Self::value)?;
        let mut thread = None;
        if self.eat("thread") {
            let Ok(position) = self.tuple(Self::value)?.try_into() else {
                return self.fail("a thread's position has three values");
            };
            thread = Some(position);
        }
        Ok(Fault { site, values, thread })
    }

    fn root(&mut self) -> Result<Root> {
        match self.peek().chars().next() {
            Some('$') => self.slots.find(&mut self.module.tokens).map(Root::Slot),
            Some('&') => self.module.shared.find(&mut self.module.tokens).map(Root::Shared),
            Some('#') => self.module.tables.find(&mut self.module.tokens).map(Root::Table),
            _ => self.module.param().map(Root::Buffer),
        }
    }

    fn address(&mut self) -> Result<Address> {
        let is_root = self.peek().starts_with(['@', '$', '#', '&']);
        let base = if is_root { Base::Root(self.root()?) } else { Base::Pointer(self.value()?) };
        let mut address = Address::at(base, 0);
        self.expect("[")?;
        if self.peek().bytes().all(|byte| byte.is_ascii_digit()) {
            address.offset = self.module.tokens.number()?;
        } else {
            address.index = Some(self.value()?);
            if self.eat("*") {
                address.scale = self.module.tokens.number()?;
            }
            if self.eat("+") {
                address.offset = self.module.tokens.number()?;
            }
        }
        self.expect("]")?;
        Ok(address)
    }

    fn ty(&mut self) -> Result<Type> {
        self.module.tokens.read("a type", Type::from_name)
    }

    fn label(&mut self) -> Result<Label> {
        let name = self.labels.name(&mut self.module.tokens)?;
        self.labels.declare(&self.module.tokens, name, self.function.label())
    }

    fn binding(&mut self) -> Result<Binding<'t>> {
        let name = self.values.name(&mut self.module.tokens)?;
        Ok((name, if self.eat(":") { Some(self.ty()?) } else { None }))
    }

    fn loop_param(&mut self) -> Result<(Binding<'t>, Value)> {
        let (name, ty) = self.binding()?;
        self.expect("=")?;
        let init = self.value()?;
        Ok(((name, ty.or(Some(self.function.ty(init)))), init))
    }

    fn bind(&mut self, bindings: &[Binding<'t>]) -> Result<Vec<Value>> {
        let bind = |&(name, ty): &Binding<'t>| match ty {
            Some(ty) => self.values.declare(&self.module.tokens, name, self.function.bound(ty)),
            None => self.fail(&format!("`{name}` needs a type")),
        };
        bindings.iter().map(bind).collect()
    }

    fn value(&mut self) -> Result<Value> {
        if self.peek().starts_with('%') {
            return self.values.find(&mut self.module.tokens);
        }
        Ok(match self.module.tokens.read("a value", literal)? {
            (ty, Some(bits)) => self.function.constant(ty, bits),
            (ty, None) => self.function.undef(ty),
        })
    }

    fn next_value(&mut self) -> Result<Value> {
        self.expect(",")?;
        self.value()
    }
}

/// A constant's type and bits, or `undef`'s type.
fn literal(token: &str) -> Option<(Type, Option<u64>)> {
    if let Ok(truth) = token.parse::<bool>() {
        return Some((Type::Bool, Some(truth.into())));
    }
    let (number, ty) = token.rsplit_once('_')?;
    let ty = Type::from_name(ty)?;
    let bits = match ty {
        _ if number == "undef" => return Some((ty, None)),
        _ if let Some(digits) = number.strip_prefix("0x") => {
            u64::from_str_radix(digits, 16).ok()?
        }
        Type::F32 => number.parse::<f32>().ok()?.to_bits().into(),
        Type::F64 => number.parse::<f64>().ok()?.to_bits(),
        _ if number.starts_with('-') => {
            let signed: i64 = number.parse().ok()?;
            (ty.signed(signed as u64) == signed).then_some(signed as u64 & ty.mask())?
        }
        _ => number.parse().ok()?,
    };
    (bits <= ty.mask()).then_some((ty, Some(bits)))
}
