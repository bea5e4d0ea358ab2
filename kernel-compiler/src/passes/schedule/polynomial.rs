//! Integer arithmetic in a normal form, in which equal sums look alike however they were written.

use std::rc::Rc;

use kernel_ir::{BinaryOp, Def, Function, IdMap, Op, UnaryOp, Value};

/// The most terms in a polynomial. A value that needs more is a factor by itself.
const MAX_TERMS: usize = 16;
/// The most factors in a term.
const MAX_DEGREE: usize = 4;
/// How deep a value is taken apart.
const MAX_DEPTH: u32 = 64;

/// A multiple of a product of values, which are in order.
pub(super) type Monomial = (Vec<Value>, i64);

/// A sum of monomials and a constant, in wrapping arithmetic.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Polynomial {
    /// In order, and none is zero.
    pub terms: Vec<Monomial>,
    pub constant: i64,
}

impl Polynomial {
    fn of_factor(value: Value) -> Polynomial {
        Polynomial { terms: vec![(vec![value], 1)], constant: 0 }
    }

    /// `self + other * multiple`.
    pub fn plus(&self, other: &Polynomial, multiple: i64) -> Polynomial {
        let mut sum = self.clone();
        for (factors, coefficient) in &other.terms {
            sum.add(factors.clone(), coefficient.wrapping_mul(multiple));
        }
        sum.constant = sum.constant.wrapping_add(other.constant.wrapping_mul(multiple));
        sum
    }

    fn times(&self, other: &Polynomial) -> Polynomial {
        let mut product = Polynomial::default().plus(self, other.constant);
        for (right, multiple) in &other.terms {
            product.add(right.clone(), multiple.wrapping_mul(self.constant));
            for (left, coefficient) in &self.terms {
                let mut factors = [&left[..], right].concat();
                factors.sort_unstable();
                product.add(factors, coefficient.wrapping_mul(*multiple));
            }
        }
        product
    }

    fn add(&mut self, factors: Vec<Value>, coefficient: i64) {
        let at = self.terms.partition_point(|term| term.0 < factors);
        match self.terms.get_mut(at) {
            Some(term) if term.0 == factors => term.1 = term.1.wrapping_add(coefficient),
            _ => self.terms.insert(at, (factors, coefficient)),
        }
        if self.terms[at].1 == 0 {
            self.terms.remove(at);
        }
    }

    /// The multiple of a product that it holds.
    pub fn coefficient(&self, factors: &[Value]) -> i64 {
        self.terms.iter().find(|term| term.0 == factors).map_or(0, |term| term.1)
    }

    /// Whether it is just this value.
    pub fn is(&self, value: Value) -> bool {
        self.constant == 0 && self.terms.len() == 1 && self.coefficient(&[value]) == 1
    }
}

/// The normal forms of a function's values.
pub(super) struct Polynomials {
    known: IdMap<Value, Rc<Polynomial>>,
    /// Whether a product of two variables is taken apart too.
    multiplies_out: bool,
}

impl Polynomials {
    /// With one factor in each term.
    pub fn linear() -> Polynomials {
        Polynomials { known: IdMap::default(), multiplies_out: false }
    }

    pub fn multiplied_out() -> Polynomials {
        Polynomials { multiplies_out: true, ..Polynomials::linear() }
    }

    pub fn of(&mut self, f: &Function, value: Value) -> Rc<Polynomial> {
        self.within(f, value, MAX_DEPTH)
    }

    /// `a - b`.
    pub fn difference(&mut self, f: &Function, a: Value, b: Value) -> Polynomial {
        self.of(f, a).plus(&self.of(f, b), -1)
    }

    fn within(&mut self, f: &Function, value: Value, depth: u32) -> Rc<Polynomial> {
        if let Some(known) = self.known.get(value) {
            return known.clone();
        }
        let is_small = |it: &Polynomial| {
            it.terms.len() <= MAX_TERMS && it.terms.iter().all(|term| term.0.len() <= MAX_DEGREE)
        };
        let parts = self.take_apart(f, value, depth).filter(is_small);
        let mut polynomial = parts.unwrap_or_else(|| Polynomial::of_factor(value));
        let wrap = |number: i64| f.ty(value).signed(number as u64 & f.ty(value).mask());
        polynomial.constant = wrap(polynomial.constant);
        polynomial.terms.retain_mut(|term| {
            term.1 = wrap(term.1);
            term.1 != 0
        });
        self.known.entry(value).insert(Rc::new(polynomial)).clone()
    }

    fn take_apart(&mut self, f: &Function, value: Value, depth: u32) -> Option<Polynomial> {
        let (zero, multiplies_out) = (Polynomial::default(), self.multiplies_out);
        let mut of = |operand| Some(self.within(f, operand, depth.checked_sub(1)?));
        Some(match f.def(value) {
            Def::Const(bits) => Polynomial { constant: bits as i64, ..zero },
            Def::Op(Op::Unary(UnaryOp::Neg, a)) => zero.plus(&*of(a)?, -1),
            Def::Op(Op::Binary(BinaryOp::Add, a, b)) => of(a)?.plus(&*of(b)?, 1),
            Def::Op(op) if saturating_sub(f, op).is_some() => return None,
            Def::Op(Op::Binary(BinaryOp::Sub, a, b)) => of(a)?.plus(&*of(b)?, -1),
            Def::Op(Op::Binary(BinaryOp::Shl, a, b)) => zero.plus(
                &*of(a)?,
                1 << f.as_constant(b).filter(|&count| count < f.ty(a).bits().into())?,
            ),
            Def::Op(Op::Binary(BinaryOp::Mul, a, b)) => {
                let (a, b) = (of(a)?, of(b)?);
                (multiplies_out || a.terms.is_empty() || b.terms.is_empty()).then(|| a.times(&b))?
            }
            _ => return None,
        })
    }
}

/// The `b` of `a - min(a, b)`.
pub(super) fn saturating_sub(f: &Function, op: Op) -> Option<Value> {
    let Op::Binary(BinaryOp::Sub, a, least) = op else { return None };
    let Def::Op(Op::Binary(BinaryOp::UMin, x, y)) = f.def(least) else { return None };
    [(x, y), (y, x)].into_iter().find_map(|(own, b)| (own == a).then_some(b))
}
