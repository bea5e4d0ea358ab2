//! Where a fragment such as `$e:expr` can begin, and where it ends.
//!
//! A matcher commits to a fragment by its first token alone, so those tests are rustc's exactly. The rest may be
//! lenient, since rustc refuses a call in which a fragment begins and then does not parse.

use proc_macro2::{Delimiter, Ident, Literal, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Pat, Token, Type};

use super::token::{self, Kind, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Specifier {
    Block,
    Expr,
    Expr2021,
    Ident,
    Item,
    Lifetime,
    Literal,
    Meta,
    Pat,
    PatParam,
    Path,
    Stmt,
    Tt,
    Ty,
    Vis,
}

const BEGIN_AN_EXPRESSION: &[&str] = &[
    "async", "box", "break", "continue", "do", "false", "for", "gen", "if", "loop", "match",
    "move", "return", "static", "true", "try", "unsafe", "while", "yield", "!", "-", "*", "|",
    "||", "&", "&&", "..", "...", "..=", "<", "<<", "::", "#",
];
const BEGIN_A_TYPE: &[&str] = &[
    "_", "dyn", "extern", "fn", "for", "impl", "typeof", "unsafe", "!", "*", "&", "&&", "?", "<",
    "<<", "::",
];
const BEGIN_A_PATTERN: &[&str] = &["&", "&&", "-", "..", "...", "<", "<<", "::"];

impl Specifier {
    pub fn named(name: &str, edition: u32) -> Option<Self> {
        Some(match name {
            "block" => Self::Block,
            "expr" if edition >= 2024 => Self::Expr,
            "expr" | "expr_2021" => Self::Expr2021,
            "ident" => Self::Ident,
            "item" => Self::Item,
            "lifetime" => Self::Lifetime,
            "literal" => Self::Literal,
            "meta" => Self::Meta,
            "pat" if edition >= 2021 => Self::Pat,
            "pat" | "pat_param" => Self::PatParam,
            "path" => Self::Path,
            "stmt" => Self::Stmt,
            "tt" => Self::Tt,
            "ty" => Self::Ty,
            "vis" => Self::Vis,
            _ => return None,
        })
    }

    /// Whether [`may_begin`](Self::may_begin) can only guess for this token.
    pub fn guesses_at(self, token: &Token) -> bool {
        matches!(&token.kind, Kind::Fragment(fragment) if fragment.is_guessed)
            && !matches!(self, Self::Tt | Self::Item | Self::Stmt | Self::Vis)
    }

    pub fn may_begin(self, token: &Token) -> bool {
        if let Kind::Fragment(fragment) = &token.kind {
            return match self {
                Self::Ident | Self::Lifetime => false,
                Self::Tt | Self::Item | Self::Stmt | Self::Vis => true,
                _ if fragment.is_guessed => self.is_all_of(&fragment.tokens),
                _ => self.may_begin_with_fragment(fragment.specifier, &fragment.tokens),
            };
        }
        let is_lifetime = matches!(token.kind, Kind::Lifetime(_));
        let is_literal = matches!(token.kind, Kind::Literal(_));
        let is_block = token.inside(Delimiter::Brace).is_some();
        let is_list = matches!(token.kind, Kind::Group(_)) && !is_block;
        match self {
            Self::Tt | Self::Item | Self::Stmt => true,
            Self::Ident => token.is_word() && !token.is("_"),
            Self::Lifetime => is_lifetime,
            Self::Literal => is_literal || token.is_any(&["-", "true", "false"]),
            Self::Block => is_block,
            Self::Path | Self::Meta => token.is_word() || token.is("::"),
            Self::Expr => token.is_any(&["_", "const"]) || Self::Expr2021.may_begin(token),
            Self::Expr2021 => {
                (is_lifetime || is_literal || is_block || is_list)
                    || token.is_segment()
                    || token.is_any(BEGIN_AN_EXPRESSION)
            }
            Self::Ty => is_lifetime || is_list || token.is_segment() || token.is_any(BEGIN_A_TYPE),
            Self::Vis => token.is_word() || token.is(",") || Self::Ty.may_begin(token),
            Self::Pat => token.is("|") || Self::PatParam.may_begin(token),
            Self::PatParam => {
                is_literal || is_list || token.is_word() || token.is_any(BEGIN_A_PATTERN)
            }
        }
    }

    fn may_begin_with_fragment(self, given: Self, tokens: &[Token]) -> bool {
        use Specifier::{
            Block, Expr, Expr2021, Item, Literal, Meta, Pat, PatParam, Path, Stmt, Ty, Vis,
        };
        match self {
            Expr | Expr2021 => matches!(given, Block | Expr | Expr2021 | Literal | Path),
            Literal => matches!(given, Expr | Expr2021 | Literal) && is_literal(tokens),
            Block => matches!(given, Block | Stmt | Expr | Expr2021 | Literal),
            Ty => matches!(given, Ty | Path),
            Path | Meta => !matches!(given, Item | Block | Vis),
            Pat | PatParam => !matches!(given, Item | Block | Vis | Stmt),
            _ => false,
        }
    }

    /// Finds the end of the fragment that `tokens` begin with.
    pub fn extent(self, tokens: &[Token]) -> syn::Result<Extent> {
        let whole = |tokens| Ok(Extent { tokens, characters: 0 });
        let given = match &tokens[0].kind {
            Kind::Fragment(fragment) => Some(fragment.specifier),
            _ => None,
        };
        let window = &tokens[..self.reach(tokens)];
        match self {
            Self::Tt | Self::Ident | Self::Lifetime | Self::Block => whole(1),
            Self::Literal => whole(if tokens[0].is("-") { tokens.len().min(2) } else { 1 }),
            Self::Vis | Self::Stmt | Self::Item | Self::Meta if given == Some(self) => whole(1),
            // A type or a path that has been captured is whole, unless it names a macro or the first of some bounds.
            Self::Ty | Self::Path
                if matches!(given, Some(Self::Ty | Self::Path))
                    && !tokens.get(1).is_some_and(|next| next.is_any(&["!", "+"])) =>
            {
                whole(1)
            }
            Self::Vis if !tokens[0].is("pub") => whole(0),
            // Most arguments are this simple, and syn is slow when it is not optimised.
            Self::Expr | Self::Expr2021 if window.len() == 1 && !window[0].is_operator() => {
                whole(1)
            }
            // syn takes the start of an arrow for a minus sign.
            _ => self.parsed_extent(window).or_else(|error| {
                let mut arrows = (0..window.len()).filter(|&at| window[at].is("->"));
                arrows.find_map(|at| self.parsed_extent(&window[..at]).ok()).ok_or(error)
            }),
        }
    }

    /// How many tokens the fragment can take at most, so that a long list is not read anew for each entry.
    fn reach(self, tokens: &[Token]) -> usize {
        let mut may_hold_commas = false;
        for (index, token) in tokens.iter().enumerate() {
            match &*token.text {
                "<" | "<<" | "|" | "where" => may_hold_commas = true,
                ";" if matches!(self, Self::Item | Self::Stmt) => return index + 1,
                ";" | "=>" => return index,
                "," if !may_hold_commas => return index,
                _ => {}
            }
        }
        tokens.len()
    }

    fn parsed_extent(self, tokens: &[Token]) -> syn::Result<Extent> {
        let (mut trees, mut ends) = (Vec::new(), vec![0]);
        for index in 0..tokens.len() {
            write_outline(self, tokens, index, &mut trees);
            ends.push(trees.len());
        }
        let all = trees.len();
        let count_rest = |input: ParseStream| {
            self.parse(input)?;
            Ok(input.parse::<TokenStream>()?.into_iter().count())
        };
        let taken = all.saturating_sub(count_rest.parse2(trees.into_iter().collect())?);
        let tokens = ends.partition_point(|&end| end <= taken) - 1;
        Ok(Extent { tokens, characters: taken - ends[tokens] })
    }

    fn parse(self, input: ParseStream) -> syn::Result<()> {
        match self {
            Self::Expr | Self::Expr2021 => input.parse::<Expr>().map(drop),
            Self::Item => input.parse::<syn::Item>().map(drop),
            Self::Meta => input.parse::<syn::Meta>().map(drop),
            Self::Pat => Pat::parse_multi_with_leading_vert(input).map(drop),
            Self::PatParam => Pat::parse_single(input).map(drop),
            Self::Stmt => statement(input),
            Self::Ty => rest_of_type(&input.parse()?, input),
            Self::Vis => input.parse::<syn::Visibility>().map(drop),
            _ => function_arguments(&input.parse()?, input).map(drop),
        }
    }

    /// Whether the tokens are one such fragment.
    pub fn is_all_of(self, tokens: &[Token]) -> bool {
        tokens.first().is_some_and(|first| self.may_begin(first))
            && (self != Self::Literal || is_literal(tokens))
            && self.extent(tokens).is_ok_and(|extent| extent.tokens == tokens.len())
    }
}

/// How much a fragment takes.
pub struct Extent {
    pub tokens: usize,
    /// Of the operator after those, as when `Vec<u8>` ends in the middle of `>>`.
    pub characters: usize,
}

/// A specifier with which these tokens mean what they do with the true one.
pub fn guess(tokens: &[Token]) -> Specifier {
    use Specifier::{Block, Expr, Item, Literal, Path, Stmt, Vis};
    let is_call = tokens.iter().rev().nth(1).is_some_and(|token| token.is("!"));
    match tokens {
        [] => Vis,
        _ if tokens.iter().any(|token| token.is("let")) && Stmt.is_all_of(tokens) => Stmt,
        _ if is_call => Expr,
        _ => [Literal, Block, Vis, Path, Item]
            .into_iter()
            .find(|specifier| specifier.is_all_of(tokens))
            .unwrap_or(Expr),
    }
}

/// Whether the tokens are a literal, perhaps with a minus sign.
pub fn is_literal(tokens: &[Token]) -> bool {
    let is_unsigned =
        |token: &Token| matches!(token.kind, Kind::Literal(_)) || token.is_any(&["true", "false"]);
    match tokens {
        [Token { kind: Kind::Fragment(inner), .. }] => is_literal(&inner.tokens),
        [only] => is_unsigned(only),
        [sign, number] => sign.is("-") && is_unsigned(number.unwrapped()),
        _ => false,
    }
}

/// Whether the tokens are an expression such as `if`, which as a statement needs no semicolon.
pub fn is_block_like(tokens: &[Token]) -> bool {
    let is_block = |token: &Token| token.unwrapped().inside(Delimiter::Brace).is_some();
    let starts_one = |token: &Token| {
        is_block(token)
            || token.is_any(&["const", "for", "if", "loop", "match", "unsafe", "while"])
            || matches!(token.kind, Kind::Lifetime(_))
    };
    tokens.first().is_some_and(starts_one)
        && tokens.last().is_some_and(is_block)
        && Specifier::Stmt.is_all_of(tokens)
}

/// Writes a token, or for a group or a fragment the least that parses in the same places of what is `sought`.
fn write_outline(sought: Specifier, tokens: &[Token], index: usize, out: &mut Vec<TokenTree>) {
    let token = &tokens[index];
    let name = || TokenTree::from(Ident::new("name", token.span));
    let precedes_arguments = || {
        let next = tokens.get(index + 1).and_then(|next| next.inside(Delimiter::Parenthesis));
        precedes_angle(tokens, index) || (sought == Specifier::Ty && next.is_some())
    };
    match &token.kind {
        Kind::Group(_) if index > 0 && tokens[index - 1].is("pub") => token.write(out),
        Kind::Group(group) => {
            let inside = (group.delimiter == Delimiter::Bracket).then(name);
            out.push(token::group(group.delimiter, inside.into_iter().collect(), token.span));
        }
        Kind::Fragment(fragment) => match fragment.specifier {
            Specifier::Block => out.extend(quote!({})),
            Specifier::Item | Specifier::Stmt => out.extend(quote!(
                mod name {}
            )),
            Specifier::Literal => token.write(out),
            Specifier::Vis => out.extend(quote!(pub(crate))),
            _ if sought == Specifier::Stmt && index == 0 && is_block_like(&fragment.tokens) => {
                out.extend(quote!({}))
            }
            Specifier::Expr | Specifier::Expr2021 if !fragment.is_guessed => {
                out.push(Literal::u8_unsuffixed(0).into())
            }
            _ if precedes_arguments() => out.extend(quote!(name::<T>)),
            _ => out.push(name()),
        },
        _ => token.write(out),
    }
}

/// Whether the next token would be taken for the start of this one's generic arguments.
pub fn precedes_angle(tokens: &[Token], index: usize) -> bool {
    tokens.get(index + 1).is_some_and(|next| next.is_operator() && next.text.starts_with('<'))
}

/// The rest of `Fn(u8) -> u8` or `Fn::(u8)::Output`, which syn takes at most in a bound. Tells whether there is one.
fn function_arguments(path: &syn::Path, input: ParseStream) -> syn::Result<bool> {
    let is_open = path.segments.last().is_some_and(|last| last.arguments.is_none());
    let has_colons = input.peek(Token![::]) && input.peek3(syn::token::Paren);
    if !is_open || !(has_colons || input.peek(syn::token::Paren)) {
        return Ok(false);
    }
    input.parse::<Option<Token![::]>>()?;
    match input.parse::<syn::ParenthesizedGenericArguments>()?.output {
        syn::ReturnType::Type(_, output) => rest_of_type(&output, input)?,
        _ if input.peek(Token![::]) => _ = function_arguments(&input.parse()?, input)?,
        _ => {}
    }
    Ok(true)
}

/// The same for a type that ends in a path, with any bounds after it.
fn rest_of_type(ty: &Type, input: ParseStream) -> syn::Result<()> {
    match ty {
        Type::Path(ty) if function_arguments(&ty.path, input)? => {
            while input.parse::<Option<Token![+]>>()?.is_some()
                && input.fork().parse::<syn::TypeParamBound>().is_ok()
            {
                input.parse::<syn::TypeParamBound>()?;
            }
            Ok(())
        }
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Ptr(syn::TypePtr { elem, .. })
        | Type::BareFn(syn::TypeBareFn { output: syn::ReturnType::Type(_, elem), .. }) => {
            rest_of_type(elem, input)
        }
        _ => Ok(()),
    }
}

/// A statement without its semicolon, unless it is an item.
fn statement(input: ParseStream) -> syn::Result<()> {
    input.call(syn::Attribute::parse_outer)?;
    if input.peek(Token![;]) {
        return input.parse::<Token![;]>().map(drop);
    }
    // A call in braces ends the statement, unless a field, a method or `?` follows.
    let ahead = input.fork();
    if let Ok(syn::Macro { delimiter: syn::MacroDelimiter::Brace(_), .. }) = ahead.parse()
        && (ahead.peek(Token![..]) || !(ahead.peek(Token![.]) || ahead.peek(Token![?])))
    {
        return input.parse::<syn::Macro>().map(drop);
    }
    if input.parse::<Option<Token![let]>>()?.is_none() {
        return match input.fork().parse() {
            Ok(syn::Item::Macro(syn::ItemMacro { ident: None, .. })) | Err(_) => {
                Expr::parse_with_earlier_boundary_rule(input).map(drop)
            }
            Ok(_) => input.parse::<syn::Item>().map(drop),
        };
    }
    Pat::parse_single(input)?;
    if input.parse::<Option<Token![:]>>()?.is_some() {
        input.parse::<syn::Type>()?;
    }
    if input.parse::<Option<Token![=]>>()?.is_some() {
        input.parse::<Expr>()?;
    }
    if input.parse::<Option<Token![else]>>()?.is_some() {
        input.parse::<syn::Block>()?;
    }
    Ok(())
}
