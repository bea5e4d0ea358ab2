//! `#[repeat([..], [..])]`, which stands in for the macros that `core` is written with.

use proc_macro2::{Group, Literal, Punct, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{ExprArray, Token};

type Tokens = Vec<TokenTree>;

/// Writes out each repeated item once for each of its rows, innermost first, and drops doc comments.
pub fn expand(tokens: &[TokenTree]) -> syn::Result<Tokens> {
    let (mut expanded, mut rest) = (Vec::new(), tokens);
    while let [first, after @ ..] = rest {
        rest = match (attribute(rest).as_deref(), first) {
            (Some([TokenTree::Ident(name), ..]), _) if name == "doc" => &rest[2..],
            (Some([TokenTree::Ident(name), TokenTree::Group(rows)]), _) if name == "repeat" => {
                let (item, after) = rest[2..].split_at(item_len(&rest[2..]));
                let (item, rows) = (expand(item)?, parse_rows(rows)?);
                for row in &rows {
                    expanded.extend(replace(&item, &rows[0], row));
                }
                after
            }
            (_, TokenTree::Group(group)) => {
                expanded.push(regroup(group, expand(&inside(group))?));
                after
            }
            _ => {
                expanded.push(first.clone());
                after
            }
        };
    }
    Ok(expanded)
}

/// What is inside the attribute that the tokens start with.
fn attribute(tokens: &[TokenTree]) -> Option<Tokens> {
    match tokens {
        [hash, TokenTree::Group(group), ..] if is_punct(hash, '#') => Some(inside(group)),
        _ => None,
    }
}

/// An item ends with a semicolon, or with braces that none follows.
fn item_len(tokens: &[TokenTree]) -> usize {
    let is_last = |at: usize| match &tokens[at..] {
        [TokenTree::Group(_), next, ..] if is_punct(next, ';') => false,
        [TokenTree::Group(group), ..] => group.delimiter() == proc_macro2::Delimiter::Brace,
        rest => is_punct(&rest[0], ';'),
    };
    (0..tokens.len()).find(|&at| is_last(at)).map_or(tokens.len(), |at| at + 1)
}

fn parse_rows(list: &Group) -> syn::Result<Vec<Vec<Tokens>>> {
    let rows = Punctuated::<ExprArray, Token![,]>::parse_terminated.parse2(list.stream())?;
    let cell = |cell: &syn::Expr| {
        let text: syn::LitStr = syn::parse_quote!(#cell);
        Ok(Vec::from_iter(text.parse::<TokenStream>()?))
    };
    let row = |row: &ExprArray| match row.elems.len() == rows[0].elems.len() {
        true => row.elems.iter().map(cell).collect(),
        false => Err(syn::Error::new(list.span(), format!("rows differ in length: {list}"))),
    };
    rows.iter().map(row).collect()
}

/// Replaces in one pass, so that nothing is replaced twice. Where two cells match, the first is taken.
fn replace(mut tokens: &[TokenTree], from: &[Tokens], to: &[Tokens]) -> Tokens {
    let mut replaced = Vec::new();
    while let [first, ..] = tokens {
        let Some((old, new)) = from.iter().zip(to).find(|cell| starts_with(tokens, cell.0)) else {
            replaced.push(match first {
                TokenTree::Group(group) => regroup(group, replace(&inside(group), from, to)),
                TokenTree::Literal(text) => replace_words(text, from, to).into(),
                _ => first.clone(),
            });
            tokens = &tokens[1..];
            continue;
        };
        replaced.extend_from_slice(new);
        // The `-` that takes the place of the `+` in `+=` must be joined to the `=` too.
        if let (TokenTree::Punct(old), Some(TokenTree::Punct(new))) =
            (&tokens[old.len() - 1], replaced.last_mut())
        {
            *new = Punct::new(new.as_char(), old.spacing());
        }
        tokens = &tokens[old.len()..];
    }
    replaced
}

/// In a string, the cells of one word replace whole words.
fn replace_words(literal: &Literal, from: &[Tokens], to: &[Tokens]) -> Literal {
    let (text, is_gap) = (literal.to_string(), |c: char| !c.is_alphanumeric() && c != '_');
    let replaced = text.split_inclusive(is_gap).map(|piece| {
        let word = piece.trim_end_matches(is_gap);
        match from.iter().position(|cell| matches!(&cell[..], [TokenTree::Ident(it)] if it == word))
        {
            Some(column) => format!("{}{}", to[column][0], &piece[word.len()..]),
            None => piece.into(),
        }
    });
    String::from_iter(replaced).parse().expect("only words have changed")
}

fn starts_with(tokens: &[TokenTree], prefix: &[TokenTree]) -> bool {
    let is_same = |pair: (&TokenTree, &TokenTree)| match pair {
        (TokenTree::Ident(a), TokenTree::Ident(b)) => a == b,
        (a, TokenTree::Punct(b)) => is_punct(a, b.as_char()),
        (a @ TokenTree::Literal(_), b @ TokenTree::Literal(_))
        | (a @ TokenTree::Group(_), b @ TokenTree::Group(_)) => a.to_string() == b.to_string(),
        _ => false,
    };
    prefix.len() <= tokens.len() && tokens.iter().zip(prefix).all(is_same)
}

fn is_punct(token: &TokenTree, char: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == char)
}

fn inside(group: &Group) -> Tokens {
    Vec::from_iter(group.stream())
}

fn regroup(group: &Group, tokens: Tokens) -> TokenTree {
    Group::new(group.delimiter(), TokenStream::from_iter(tokens)).into()
}
