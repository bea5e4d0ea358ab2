//! Types, and the declarations of structs and enums.

use std::fmt;

use super::Generator;

#[derive(Clone, Copy, PartialEq)]
pub struct Int {
    pub name: &'static str,
    pub bits: u32,
    pub signed: bool,
}

const fn int(name: &'static str, bits: u32) -> Int {
    Int { name, bits, signed: name.as_bytes()[0] == b'i' }
}

pub const INTS: [Int; 12] = [
    int("u8", 8),
    int("i8", 8),
    int("u16", 16),
    int("i16", 16),
    int("u32", 32),
    int("i32", 32),
    int("u64", 64),
    int("i64", 64),
    int("usize", 64),
    int("isize", 64),
    int("u128", 128),
    int("i128", 128),
];

pub const U32: Ty = Ty::Int(int("u32", 32));
pub const U64: Ty = Ty::Int(int("u64", 64));
pub const USIZE: Ty = Ty::Int(int("usize", 64));

#[derive(Clone, PartialEq)]
pub enum Ty {
    Bool,
    Int(Int),
    Float(&'static str),
    Tuple(Vec<Ty>),
    Array(Box<Ty>, usize),
    /// Only of a place behind a reference.
    Slice(Box<Ty>),
    Option(Box<Ty>),
    Adt(usize),
    /// The `T` of a generic function.
    Param,
}

impl Ty {
    pub fn is_number(&self) -> bool {
        matches!(self, Ty::Int(_) | Ty::Float(_))
    }

    /// Whether a literal without a suffix has this type when nothing says otherwise.
    pub fn is_fallback(&self) -> bool {
        matches!(self, Ty::Int(Int { name: "i32", .. }) | Ty::Float("f64"))
    }

    pub fn is_sized(&self) -> bool {
        !matches!(self, Ty::Slice(_))
    }

    pub fn element(&self) -> Option<&Ty> {
        match self {
            Ty::Array(element, _) | Ty::Slice(element) => Some(element),
            _ => None,
        }
    }

    pub fn optional(&self) -> Ty {
        Ty::Option(Box::new(self.clone()))
    }

    pub fn slice(&self) -> Ty {
        Ty::Slice(Box::new(self.clone()))
    }

    pub fn substitute(&self, argument: &Ty) -> Ty {
        match self {
            Ty::Param => argument.clone(),
            Ty::Tuple(fields) => Ty::Tuple(fields.iter().map(|f| f.substitute(argument)).collect()),
            Ty::Array(element, len) => Ty::Array(Box::new(element.substitute(argument)), *len),
            Ty::Slice(element) => element.substitute(argument).slice(),
            Ty::Option(inner) => inner.substitute(argument).optional(),
            _ => self.clone(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Bool => f.write_str("bool"),
            Ty::Int(Int { name, .. }) | Ty::Float(name) => f.write_str(name),
            Ty::Tuple(fields) => {
                write!(f, "({})", fields.iter().map(Ty::to_string).collect::<Vec<_>>().join(", "))
            }
            Ty::Array(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Slice(element) => write!(f, "[{element}]"),
            Ty::Option(inner) => write!(f, "Option<{inner}>"),
            Ty::Adt(index) => write!(f, "A{index}"),
            Ty::Param => f.write_str("T"),
        }
    }
}

/// A struct if it has one variant, else an enum.
pub type Adt = Vec<Variant>;

#[derive(Clone)]
pub struct Variant {
    pub path: String,
    pub is_named: bool,
    pub fields: Vec<Ty>,
}

impl Variant {
    /// Lays out fields as a declaration, an expression and a pattern all do.
    pub fn with(&self, parts: Vec<String>) -> String {
        let path = &self.path;
        if parts.is_empty() {
            path.clone()
        } else if self.is_named {
            let named: Vec<_> =
                parts.iter().enumerate().map(|(i, part)| format!("f{i}: {part}")).collect();
            format!("{path} {{ {} }}", named.join(", "))
        } else {
            format!("{path}({})", parts.join(", "))
        }
    }
}

impl Generator {
    pub(super) fn any_type(&mut self) -> Ty {
        self.random.pick(&self.palette)
    }

    pub(super) fn type_where(&mut self, wanted: impl Fn(&Ty) -> bool) -> Option<Ty> {
        let types: Vec<Ty> = self.palette.iter().filter(|ty| wanted(ty)).cloned().collect();
        self.random.try_pick(&types)
    }

    pub(super) fn int_type(&mut self) -> Ty {
        self.type_where(|ty| matches!(ty, Ty::Int(_))).unwrap_or(U32)
    }

    pub(super) fn number_type(&mut self) -> Ty {
        self.type_where(Ty::is_number).unwrap_or(U32)
    }

    /// Fills the palette, and gives the declarations that it needs.
    pub(super) fn choose_types(&mut self) -> String {
        for _ in 0..3 {
            let usual = if self.random.one_in(2) { &INTS[..] } else { &INTS[..9] };
            self.palette.push(Ty::Int(self.random.pick(usual)));
        }
        let other = [Ty::Float("f32"), Ty::Float("f64"), Ty::Bool, U32, Ty::Int(int("i32", 32))];
        self.palette.extend([self.random.pick(&other), self.random.pick(&other)]);
        let mut declarations = String::new();
        for _ in 0..self.random.between(2, 4) {
            let ty = match self.random.below(6) {
                0 | 1 => Ty::Array(Box::new(self.part_type()), self.random.between(1, 5)),
                2 => Ty::Tuple(self.part_types(2, 3)),
                3 => self.part_type().optional(),
                _ => {
                    declarations += &self.declare_adt();
                    Ty::Adt(self.adts.len() - 1)
                }
            };
            self.palette.push(ty);
        }
        declarations
    }

    fn part_type(&mut self) -> Ty {
        let small: Vec<Ty> = self.palette.iter().filter(|ty| self.size(ty) <= 4).cloned().collect();
        self.random.pick(&small)
    }

    fn part_types(&mut self, least: usize, most: usize) -> Vec<Ty> {
        (0..self.random.between(least, most)).map(|_| self.part_type()).collect()
    }

    /// How many primitives a value holds.
    fn size(&self, ty: &Ty) -> usize {
        match ty {
            Ty::Tuple(fields) => fields.iter().map(|field| self.size(field)).sum(),
            Ty::Array(element, len) => len * self.size(element),
            Ty::Option(inner) => 1 + self.size(inner),
            Ty::Adt(index) => {
                self.adts[*index].iter().flat_map(|v| &v.fields).map(|f| self.size(f)).sum()
            }
            _ => 1,
        }
    }

    fn declare_adt(&mut self) -> String {
        let (ty, count) = (Ty::Adt(self.adts.len()), self.random.pick(&[1, 1, 2, 3, 4]));
        let (mut variants, mut shapes, mut arms) = (Vec::new(), Vec::new(), String::new());
        for index in 0..count {
            let name = if count == 1 { ty.to_string() } else { format!("V{index}") };
            let fields = if count == 1 { self.part_types(1, 3) } else { self.part_types(0, 2) };
            let mut variant = Variant { path: name, is_named: self.random.one_in(2), fields };
            shapes.push(variant.with(variant.fields.iter().map(Ty::to_string).collect()));
            if count > 1 {
                variant.path = format!("{ty}::{}", variant.path);
            }
            let names: Vec<_> = (0..variant.fields.len()).map(|i| format!("x{i}")).collect();
            let hash = names
                .iter()
                .fold(index.to_string(), |hash, name| format!("mix({hash}, {name}.digest())"));
            arms += &format!("{} => {hash}, ", variant.with(names));
            variants.push(variant);
        }
        let declaration = match &variants[..] {
            [only] => format!("struct {}{}", shapes[0], if only.is_named { "" } else { ";" }),
            _ => format!("enum {ty} {{ {} }}", shapes.join(", ")),
        };
        self.adts.push(variants);
        format!(
            "#[derive(Clone, Copy, PartialEq, PartialOrd)] {declaration}\n\
             impl Digest for {ty} {{ fn digest(&self) -> u64 {{ match self {{ {arms}}} }} }}\n"
        )
    }
}
