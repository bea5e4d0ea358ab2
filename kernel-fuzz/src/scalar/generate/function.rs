//! Functions, closures and calls.

use super::control::Jumps;
use super::scope::Access;
use super::ty::{Ty, U32, U64};
use super::{Generator, Typing};

#[derive(Clone)]
pub struct Signature {
    name: String,
    is_generic: bool,
    params: Vec<Param>,
    returns: Option<Ty>,
}

#[derive(Clone)]
struct Param {
    name: String,
    ty: Ty,
    reference: Option<Access>,
}

impl Generator {
    pub(super) fn items(&mut self) -> String {
        let mut text = self.choose_types();
        for _ in 0..self.random.pick(&[0, 1, 1, 2]) {
            text += &self.helper();
        }
        let param = |name: &str, ty, reference| Param { name: name.into(), ty, reference };
        let params = vec![
            param("a", U64, None),
            param("b", U64, None),
            param("data", U32.slice(), Some(Access::Read)),
            param("out", Ty::Array(Box::new(U32), 4), Some(Access::Write)),
        ];
        let run = Signature { name: "run".into(), is_generic: false, params, returns: Some(U64) };
        let statements = if self.random.one_in(12) { 9 } else { 3 };
        text + &self.function(&run, 3, statements)
    }

    fn helper(&mut self) -> String {
        let (is_generic, concrete) = (self.random.one_in(3), self.palette.len());
        let mut params = Vec::new();
        if is_generic {
            self.palette.extend([
                Ty::Param,
                Ty::Param.optional(),
                Ty::Array(Box::new(Ty::Param), 2),
            ]);
            params.push(Param { name: "seed".into(), ty: Ty::Param, reference: None });
        }
        for _ in 0..self.random.between(1, 3) {
            let reference =
                self.random.pick(&[None, None, Some(Access::Read), Some(Access::Write)]);
            let ty = self.any_type();
            let sliced = ty.element().filter(|_| reference.is_some()).map(Ty::slice);
            params.push(Param { name: self.fresh("x"), ty: sliced.unwrap_or(ty), reference });
        }
        let returns = match self.random.below(4) {
            0 => None,
            1 => Some(self.number_type().optional()),
            _ => Some(self.any_type()),
        };
        let signature = Signature { name: self.fresh("f"), is_generic, params, returns };
        let text = self.function(&signature, 0, 1);
        self.palette.truncate(concrete);
        self.functions.push(signature);
        text
    }

    fn function(&mut self, signature: &Signature, lets: usize, statements: usize) -> String {
        let Signature { name, is_generic, params, returns } = signature;
        self.variables.clear();
        self.jumps = Jumps { targets: Vec::new(), returns: returns.clone() };
        self.declare_reference("h", &U64, Access::Write);
        let mut list = String::new();
        for Param { name, ty, reference } in params {
            list += &format!("{name}: {}{ty}, ", reference.map_or("", Access::borrow));
            match reference {
                Some(access) => self.declare_reference(name, ty, *access),
                None => _ = self.declare(name, ty, Access::Read),
            }
        }
        // What the caller can see needs no mixing into the hash.
        let first_local = self.variables.len();
        let mut body = if lets > 0 && self.random.one_in(3) { self.table() } else { String::new() };
        for _ in 0..lets {
            self.fuel = 1;
            body += &(self.let_statement() + "\n");
        }
        for _ in 0..statements {
            self.fuel = self.random.between(2, 10);
            body += &self.statement();
        }
        body += &self.observe_from(first_local);
        self.fuel = 3;
        let tail = returns.as_ref().map_or(String::new(), |ty| self.expr(ty, Typing::Given) + "\n");
        let generics = if *is_generic { "<T: Copy + PartialOrd + Digest>" } else { "" };
        let arrow = returns.as_ref().map_or(String::new(), |ty| format!(" -> {ty}"));
        format!("fn {name}{generics}({list}h: &mut u64){arrow} {{\n{body}{tail}}}\n")
    }

    fn table(&mut self) -> String {
        let (element, len) = (self.number_type(), self.random.between(2, 5));
        let items: Vec<_> = (0..len).map(|_| self.literal(&element, Typing::Given)).collect();
        let ty = Ty::Array(Box::new(element), len);
        self.declare_reference("table", &ty, Access::Read);
        format!("const TABLE: {ty} = [{}];\nlet table = &TABLE;\n", items.join(", "))
    }

    pub(super) fn call_giving(&mut self, ty: &Ty) -> Option<String> {
        let gives = |signature: &&Signature| {
            signature.returns.as_ref().is_some_and(|returns| returns.substitute(ty) == *ty)
        };
        let fitting: Vec<Signature> = self.functions.iter().filter(gives).cloned().collect();
        let signature = self.random.try_pick(&fitting)?;
        Some(self.call(&signature, ty))
    }

    pub(super) fn call_statement(&mut self) -> Option<String> {
        let (signature, argument) = (self.random.try_pick(&self.functions)?, self.any_type());
        let call = self.scoped(|this| this.call(&signature, &argument));
        Some(match signature.returns.is_some() && self.try_use(0, Access::Write) {
            true => format!("*h ^= {call}.digest();"),
            false => call + ";",
        })
    }

    /// `argument` is the type for `T`.
    fn call(&mut self, signature: &Signature, argument: &Ty) -> String {
        let mut list = String::new();
        for Param { name, ty, reference } in &signature.params {
            let ty = ty.substitute(argument);
            list += &match reference {
                None => self.expr(&ty, if name == "seed" { Typing::Needed } else { Typing::Given }),
                Some(access) => self.reference(&ty, *access).unwrap_or_else(|| {
                    let (template, ty) = match &ty {
                        Ty::Slice(element) => ("[$g, $g]", &**element),
                        _ => ("id($g)", &ty),
                    };
                    access.borrow().to_owned() + &self.fill(template, ty, Typing::Given)
                }),
            };
            list += ", ";
        }
        let hash = if self.try_use(0, Access::Write) { "h" } else { "&mut 0" };
        format!("{}({list}{hash})", signature.name)
    }

    /// A closure whose parameters' types are given. What it captures is lent until the scope ends.
    pub(super) fn closure(&mut self, params: &[Ty], returns: &Ty) -> String {
        self.closure_with(params, returns, |pattern, _| pattern)
    }

    fn closure_with(
        &mut self,
        params: &[Ty],
        returns: &Ty,
        annotate: fn(String, &Ty) -> String,
    ) -> String {
        let (is_move, is_typed) = (self.random.one_in(5), self.random.one_in(2));
        let inner = Jumps { targets: Vec::new(), returns: is_typed.then(|| returns.clone()) };
        let (jumps, since) = (std::mem::replace(&mut self.jumps, inner), self.uses.len());
        let text = self.scoped(|this| {
            for variable in this.variables.iter_mut().filter(|v| is_move && v.is_reference) {
                // It would move a mutable reference for good.
                if variable.declared == Access::Write {
                    variable.available = Access::None;
                }
            }
            let params: Vec<_> =
                params.iter().map(|ty| annotate(this.irrefutable(ty), ty)).collect();
            let body = match is_typed {
                true => format!("-> {returns} {}", this.block(Some(returns), Typing::Given)),
                false => this.expr(returns, Typing::Needed),
            };
            format!("{}|{}| {body}", if is_move { "move " } else { "" }, params.join(", "))
        });
        self.jumps = jumps;
        self.lend_used(since, is_move);
        text
    }

    /// A closure that captures one field of a pair, while the other changes.
    pub(super) fn with_disjoint_fields(&mut self) -> Option<String> {
        let (ty, mode) = (self.int_type(), self.random.pick(&["", "move "]));

        let template = format!(
            "{{ let mut pair = ($n, $n); let mut add = {mode}|x: $t| {{ pair.0 += x; pair.0 }}; \
             pair.1 = add($g) ^ pair.1; let last = add($g); *h ^= (pair, last).digest(); }}"
        );
        self.try_use(0, Access::Write).then(|| self.fill(&template, &ty, Typing::Given))
    }

    /// A block that names a closure, and calls it before and after other statements.
    pub(super) fn with_closure(&mut self) -> String {
        let (name, param, returns) = (self.fresh("c"), self.any_type(), self.any_type());
        let (params, result) = (std::slice::from_ref(&param), self.fresh("v"));
        let closure = self.closure_with(params, &returns, |pattern, ty| format!("{pattern}: {ty}"));
        let first = self.expr(&param, Typing::Given);
        self.declare(&result, &returns, Access::Write);
        let between = self.block(None, Typing::Given);
        let second = self.expr(&param, Typing::Given);
        let hash = format!("let x = mix({name}({second}).digest(), {result}.digest());");
        let keep = if self.try_use(0, Access::Write) { " *h ^= x;" } else { "" };
        format!(
            "{{\nlet mut {name} = {closure};\nlet mut {result} = {name}({first});\n{between}\n{hash}{keep}\n}}"
        )
    }
}
