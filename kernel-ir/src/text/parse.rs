//! Reads a module's declarations.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::NO_SOURCE;
use super::function::parse_function;
use super::lex::{ParseError, Result, Tokens};
use crate::{
    Alternative, ChannelOrder, ChannelType, EnumLayout, FieldLayout, FunctionId, Group, Hole, Id,
    ImageLayout, Layout, Module, Padding, ParamId, ParamKind, Piece, Precondition, Primitive,
    Reduce, Schedule, Shared, SharedId, Site, SiteId, Sizing, Source, SourceId, Stage,
    StructLayout, Style, Table, TableId, Target, Upkeep, VariantLayout, abi,
};

/// How deep arrays and structs may nest: twice rustc's default recursion limit.
const MAX_LAYOUT_NESTING: usize = 256;

impl FromStr for Module {
    type Err = ParseError;

    /// Reads the [text form](crate::text). It checks syntax and names, and leaves the rest to
    /// [`verify`](crate::verify()).
    fn from_str(text: &str) -> Result<Module> {
        let parser = Parser {
            tokens: Tokens::new(text),
            module: Module::default(),
            tables: Names::new('#', "a table"),
            shared: Names::new('&', "group memory"),
            sites: Names::new('!', "a site"),
            sources: Names::new('^', "a source"),
            functions: FxHashMap::default(),
            no_source: None,
        };
        parser.module()
    }
}

/// The things of one kind that the text has declared so far.
pub(super) struct Names<'t, I> {
    sigil: char,
    what: &'static str,
    ids: FxHashMap<&'t str, I>,
}

impl<'t, I: Copy> Names<'t, I> {
    pub fn new(sigil: char, what: &'static str) -> Self {
        Names { sigil, what, ids: FxHashMap::default() }
    }

    /// Takes a name of this kind, declared or not.
    pub fn name(&self, tokens: &mut Tokens<'t>) -> Result<&'t str> {
        tokens.read(self.what, |token| token.starts_with(self.sigil).then_some(token))
    }

    pub fn declare(&mut self, tokens: &Tokens<'t>, name: &'t str, id: I) -> Result<I> {
        match self.ids.insert(name, id) {
            None => Ok(id),
            Some(_) => Err(tokens.error(format!("`{name}` is declared twice"))),
        }
    }

    /// Takes a declared name.
    pub fn find(&self, tokens: &mut Tokens<'t>) -> Result<I> {
        let name = self.name(tokens)?;
        self.ids.get(name).copied().ok_or_else(|| tokens.error(format!("`{name}` is not declared")))
    }
}

pub(super) struct Parser<'t> {
    pub tokens: Tokens<'t>,
    pub tables: Names<'t, TableId>,
    pub shared: Names<'t, SharedId>,
    pub sites: Names<'t, SiteId>,
    module: Module,
    sources: Names<'t, SourceId>,
    /// `None` for a name that several functions have.
    functions: FxHashMap<String, Option<FunctionId>>,
    no_source: Option<SourceId>,
}

impl Parser<'_> {
    fn module(mut self) -> Result<Module> {
        self.tokens.expect("kernel")?;
        self.module.name = self.tokens.name()?;
        self.module.stage = self.stage()?;
        if self.tokens.peek() == "threads" {
            let size = self.extent("threads")?;
            let subgroup = self.tokens.eat("subgroup").then(|| self.tokens.number()).transpose()?;
            let lanes = self.tokens.eat("lanes").then(|| self.tokens.number()).transpose()?;
            self.module.group = Some(Group { size, subgroup, lanes });
        }
        if self.tokens.eat("reduce") {
            let is_sum = self.tokens.eat("sum");
            self.module.reduce = Some(if is_sum { Reduce::Sum } else { Reduce::Other });
        }
        if self.tokens.eat("for") {
            self.module.target = Some(self.tokens.read("a target", Target::from_name)?);
        }
        while !self.tokens.eat("entry") {
            let declare =
                self.tokens.read("a declaration or `entry`", |keyword| match keyword {
                    "param" => Some(Self::declare_param as fn(&mut Self) -> Result<()>),
                    "demand" => Some(Self::declare_demand),
                    "alternative" => Some(Self::declare_alternative),
                    "source" => Some(Self::declare_source),
                    "site" => Some(Self::declare_site),
                    "table" => Some(Self::declare_table),
                    "shared" => Some(Self::declare_shared),
                    "fn" => Some(Self::declare_function),
                    _ => None,
                })?;
            declare(&mut self)?;
        }
        let name = match self.tokens.peek() {
            "{" | "(" => self.module.name.clone(),
            _ => self.tokens.name()?,
        };
        self.module.entry = parse_function(&mut self, name)?;
        self.tokens.read("the end", |token| token.is_empty().then_some(self.module))
    }

    fn declare_demand(&mut self) -> Result<()> {
        let precondition = if self.tokens.eat("aligned") {
            Precondition::Aligned(self.tokens.number()?)
        } else if self.tokens.eat("small") {
            Precondition::Small(self.tokens.number()?)
        } else {
            return Err(self.tokens.expected("a demand"));
        };
        self.module.preconditions.push(precondition);
        Ok(())
    }

    fn stage(&mut self) -> Result<Stage> {
        if self.tokens.eat("lowered") {
            Ok(Stage::Lowered)
        } else if self.tokens.eat("rooted") {
            Ok(Stage::Rooted)
        } else if self.tokens.eat("scheduled") {
            let (group, tile) = (self.extent("group")?, self.extent("tile")?);
            Ok(Stage::Scheduled(Schedule { group, tile, narrow: self.tokens.eat("narrow") }))
        } else {
            Err(self.tokens.expected("a stage"))
        }
    }

    fn extent(&mut self, keyword: &str) -> Result<[u32; 3]> {
        let tokens = &mut self.tokens;
        tokens.expect(keyword)?;
        let extent = [tokens.property("(")?, tokens.property(",")?, tokens.property(",")?];
        tokens.expect(")")?;
        Ok(extent)
    }

    fn declare_param(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        self.tokens.expect(":")?;
        let kind = self.tokens.read("a parameter kind", ParamKind::from_name)?;
        let layout = self.layout(0)?;
        // The verifier holds the block to its real limit. This one only keeps offsets from wrapping.
        let size = if kind.is_slice() { abi::SLICE_SIZE } else { layout.size() };
        if self.module.signature.block_size().saturating_add(size) > u32::MAX / 2 {
            return Err(self.tokens.error("the parameters are too large".into()));
        }
        let id = self.module.signature.push(name, kind, layout);
        if kind == ParamKind::Spec {
            let default = self.tokens.read("the bytes of a default", |token| {
                hexadecimal_bytes(token).filter(|bytes| bytes.len() == size as usize)
            })?;
            self.module.signature.set_default(id, default);
        }
        Ok(())
    }

    fn layout(&mut self, depth: usize) -> Result<Layout> {
        if depth > MAX_LAYOUT_NESTING {
            Err(self.tokens.error("the type nests too deeply".into()))
        } else if self.tokens.eat("struct") {
            let (name, size, align) = self.layout_header()?;
            Ok(Layout::Struct(StructLayout { name, size, align, fields: self.fields(depth)? }))
        } else if self.tokens.eat("enum") {
            self.enum_layout(depth).map(Layout::Enum)
        } else if depth == 0 && self.tokens.eat("axes") {
            let count = |token: &str| token.parse().ok().filter(|count| (1..=4).contains(count));
            self.tokens.read("1 to 4 axes", count).map(Layout::Axes)
        } else if depth == 0 && self.tokens.eat("table_entry") {
            Ok(Layout::Entry)
        } else if depth == 0 && self.tokens.eat("mode") {
            Ok(Layout::Sampler)
        } else if depth == 0 && self.tokens.eat("texels") {
            Ok(Layout::Image(ImageLayout {
                dimensions: self.tokens.number()?,
                order: self.tokens.read("a channel order", ChannelOrder::from_name)?,
                channel: self.tokens.read("a channel type", ChannelType::from_name)?,
            }))
        } else if self.tokens.eat("[") {
            let element = self.layout(depth + 1)?;
            let len = self.tokens.property(";")?;
            self.tokens.expect("]")?;
            match element.size().checked_mul(len) {
                Some(_) => Ok(Layout::Array(Box::new(element), len)),
                None => Err(self.tokens.error("the array is too large".into())),
            }
        } else {
            self.tokens.read("an element type", Primitive::from_name).map(Layout::Primitive)
        }
    }

    /// A name, a size and an alignment.
    fn layout_header(&mut self) -> Result<(String, u32, u32)> {
        let name = self.tokens.name()?;
        let size = self.tokens.property("size")?;
        let align = self.tokens.property("align")?;
        if !align.is_power_of_two() {
            return Err(self.tokens.error("the alignment is not a power of two".into()));
        }
        Ok((name, size, align))
    }

    fn enum_layout(&mut self, depth: usize) -> Result<EnumLayout> {
        let (name, size, align) = self.layout_header()?;
        self.tokens.expect("tag")?;
        let tag = self.tokens.read("an integer type", Primitive::from_name)?;
        self.tokens.expect("{")?;
        let mut variants = Vec::new();
        while !self.tokens.eat("}") {
            let name = self.tokens.name()?;
            self.tokens.expect("=")?;
            let discriminant = self.tokens.read("a discriminant", |token| token.parse().ok())?;
            variants.push(VariantLayout { name, discriminant, fields: self.fields(depth)? });
        }
        Ok(EnumLayout { name, size, align, tag, variants })
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<FieldLayout>> {
        self.tokens.expect("{")?;
        let mut fields = Vec::new();
        while !self.tokens.eat("}") {
            if !fields.is_empty() {
                self.tokens.expect(",")?;
            }
            let name = self.tokens.name()?;
            self.tokens.expect(":")?;
            let layout = self.layout(depth + 1)?;
            fields.push(FieldLayout { name, layout, offset: self.tokens.property("at")? });
        }
        Ok(fields)
    }

    fn declare_alternative(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let target = tokens.read("a target", Target::from_name)?;
        let variants = tokens.property("from")? as usize..tokens.property("to")? as usize;
        let group_memory = tokens.property("memory")?.into();
        self.module.alternatives.push(Alternative { target, variants, group_memory });
        Ok(())
    }

    fn declare_source(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let name = self.sources.name(tokens)?;
        let source =
            Source { file: tokens.string()?, line: tokens.number()?, column: tokens.number()? };
        self.sources.declare(tokens, name, self.module.sources.push(source))?;
        Ok(())
    }

    fn declare_site(&mut self) -> Result<()> {
        let name = self.sites.name(&mut self.tokens)?;
        let mut message = Vec::new();
        loop {
            if self.tokens.peek().starts_with('"') {
                message.push(Piece::Text(self.tokens.string()?));
            } else if self.tokens.eat("{") {
                message.push(self.piece()?);
            } else {
                break;
            }
        }
        let site = Site { message, source: self.source()? };
        let id = self.sites.declare(&self.tokens, name, self.module.sites.push(site))?;
        if self.tokens.eat("upkeep") {
            self.module.checks.push((id, self.tokens.read("an upkeep", Upkeep::from_name)?));
        }
        Ok(())
    }

    /// What follows a `{`.
    fn piece(&mut self) -> Result<Piece> {
        if self.tokens.eat("wide") {
            Ok(Piece::Wide(self.hole()?))
        } else if self.tokens.eat("sequence") {
            Ok(Piece::Sequence { words: self.tokens.number()?, element: self.hole()? })
        } else if self.tokens.eat("choice") {
            let mut texts = Vec::new();
            while !self.tokens.eat("}") {
                texts.push(self.tokens.string()?);
            }
            Ok(Piece::Choice(texts))
        } else {
            Ok(Piece::Hole(self.hole()?))
        }
    }

    fn hole(&mut self) -> Result<Hole> {
        let tokens = &mut self.tokens;
        let primitive = tokens.read("a primitive type", Primitive::from_name)?;
        let style = match tokens.peek() {
            "}" | "precision" | "padding" => Style::Display,
            _ => tokens.read("a style", Style::from_name)?,
        };
        let precision = if tokens.eat("precision") { Some(tokens.number()?) } else { None };
        let padding = if tokens.eat("padding") {
            Padding::read(&tokens.string()?).0
        } else {
            Padding::default()
        };
        tokens.expect("}")?;
        Ok(Hole { primitive, style, precision, padding })
    }

    fn declare_table(&mut self) -> Result<()> {
        let name = self.tables.name(&mut self.tokens)?;
        let align = self.tokens.property("align")?;
        let bytes = self.tokens.read("a string of hexadecimal bytes", hexadecimal_bytes)?;
        self.tables.declare(&self.tokens, name, self.module.tables.push(Table { bytes, align }))?;
        Ok(())
    }

    fn declare_shared(&mut self) -> Result<()> {
        let name = self.shared.name(&mut self.tokens)?;
        let (size, align) = (self.tokens.property("size")?, self.tokens.property("align")?);
        let mut sizing = None;
        if self.tokens.eat("sized") {
            let (placement, stride) = (self.param()?, self.tokens.property("stride")?);
            sizing = Some(Sizing { placement, stride, site: self.sites.find(&mut self.tokens)? });
        }
        let shared = Shared { size, sizing, align, source: self.source()? };
        self.shared.declare(&self.tokens, name, self.module.shared.push(shared))?;
        Ok(())
    }

    fn declare_function(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        let function = parse_function(self, name.clone())?;
        let id = self.module.functions.push(function);
        self.functions.entry(name).and_modify(|shared| *shared = None).or_insert(Some(id));
        Ok(())
    }

    /// An optional `at ^source`.
    pub fn source(&mut self) -> Result<SourceId> {
        if self.tokens.eat("at") {
            return self.sources.find(&mut self.tokens);
        }
        Ok(*self.no_source.get_or_insert_with(|| self.module.sources.push(NO_SOURCE)))
    }

    pub fn param(&mut self) -> Result<ParamId> {
        let params = self.module.signature.params();
        self.tokens.read("a parameter", |token| {
            let name = token.strip_prefix('@')?;
            let position = name.parse().ok().filter(|&position| position < params.len());
            position.or_else(|| params.iter().position(|param| param.name == name)).map(Id::new)
        })
    }

    pub fn callee(&mut self) -> Result<FunctionId> {
        if self.tokens.peek().starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(FunctionId::new(self.tokens.number::<u32>()? as usize));
        }
        let name = self.tokens.name()?;
        let callee = self.functions.get(&name).copied().flatten();
        callee.ok_or_else(|| self.tokens.error(format!("`{name}` is not one earlier function")))
    }
}

fn hexadecimal_bytes(token: &str) -> Option<Vec<u8>> {
    let digits = token.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let (pairs, []) = digits.as_chunks() else { return None };
    let digit = |digit: u8| char::from(digit).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
