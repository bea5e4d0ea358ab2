//! What the table of contents says of one item. The types stand for their namesakes in `src/front/library`.

use std::mem::take;

use quote::ToTokens;
use syn::{Attribute, Block, Ident, ImplItem, Item, Signature, TraitItem, Type, Visibility};

use crate::lang::{self, Lang};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Value,
    Type,
    Trait,
    Impl,
}

#[derive(Default)]
pub struct Entry {
    module: String,
    pub kind: Kind,
    pub name: String,
    target: String,
    public: bool,
    text: String,
    pub members: Vec<Member>,
    variants: Vec<String>,
}

pub struct Member {
    pub name: String,
    is_type: bool,
    public: bool,
    text: String,
}

impl Entry {
    pub fn new(module: &str, mut item: Item) -> Entry {
        let named = |kind, vis: &Visibility, name: &Ident| Entry {
            module: module.into(),
            kind,
            name: name.to_string(),
            public: is_public(vis),
            ..Entry::default()
        };
        let entry = match &mut item {
            Item::Fn(it) => {
                // An intrinsic's body and `where` clause are the host's.
                let body = (module != "intrinsics").then_some(&*it.block);
                it.sig.generics.where_clause.take_if(|_| body.is_none());
                let text = function(&it.attrs, &it.sig, body);
                return Entry { text, ..named(Kind::Value, &it.vis, &it.sig.ident) };
            }
            Item::Const(it) => named(Kind::Value, &it.vis, &it.ident),
            Item::Static(it) => named(Kind::Value, &it.vis, &it.ident),
            Item::Struct(it) => named(Kind::Type, &it.vis, &it.ident),
            Item::Type(it) => named(Kind::Type, &it.vis, &it.ident),
            Item::Enum(it) => Entry {
                variants: it.variants.iter().map(|variant| variant.ident.to_string()).collect(),
                ..named(Kind::Type, &it.vis, &it.ident)
            },
            Item::Trait(it) => {
                it.attrs.clear();
                let members = take(&mut it.items).iter().map(trait_member).collect();
                Entry { members, ..named(Kind::Trait, &it.vis, &it.ident) }
            }
            Item::Impl(it) => {
                it.attrs.clear();
                let member = |member: &ImplItem| impl_member(member, it.trait_.is_some());
                Entry {
                    module: module.into(),
                    kind: Kind::Impl,
                    name: it.trait_.as_ref().map_or(String::new(), |it| last_name(&it.1)),
                    target: target(&it.self_ty, &it.generics),
                    members: take(&mut it.items).iter().map(member).collect(),
                    ..Entry::default()
                }
            }
            _ => panic!("the library cannot hold `{}`", item.to_token_stream()),
        };
        Entry { text: whole(&item), ..entry }
    }

    pub fn lang(&self) -> Option<Lang> {
        let row = lang::ITEMS.iter().find(|row| row.2 == self.name && row.1 == self.module);
        row.filter(|_| self.kind != Kind::Impl).map(|row| row.0)
    }

    /// Its variant of `Intrinsic`, which is its name in camel case.
    pub fn intrinsic(&self) -> Option<String> {
        let words = self.name.split('_').filter(|word| !word.is_empty());
        let name = words.map(|word| word[..1].to_uppercase() + &word[1..]);
        (self.module == "intrinsics").then(|| name.collect())
    }

    pub fn expression(&self) -> String {
        let Entry { module, kind, name, target, public, text, variants, .. } = self;
        let lang = self.lang().map_or("None".into(), |it| format!("Some(Lang::{it:?})"));
        let intrinsic =
            self.intrinsic().map_or("None".into(), |it| format!("Some(Intrinsic::{it})"));
        let members = String::from_iter(self.members.iter().map(|Member { name, is_type, public, text }| {
            format!("Member {{ name: {name:?}, is_type: {is_type}, public: {public}, text: {text} }},\n")
        }));
        format!(
            "Entry {{ module: {module:?}, kind: Kind::{kind:?}, name: {name:?}, target: &[{target}], \
             public: {public}, lang: {lang}, intrinsic: {intrinsic}, text: {text}, \
             members: &[{members}], variants: &{variants:?} }},\n"
        )
    }
}

fn trait_member(member: &TraitItem) -> Member {
    let (name, text) = match member {
        TraitItem::Fn(it) => (&it.sig.ident, function(&it.attrs, &it.sig, it.default.as_ref())),
        TraitItem::Const(it) => (&it.ident, whole(it)),
        TraitItem::Type(it) => (&it.ident, whole(it)),
        _ => panic!("the library cannot hold `{}`", member.to_token_stream()),
    };
    let is_type = matches!(member, TraitItem::Type(_));
    Member { name: name.to_string(), is_type, public: true, text }
}

fn impl_member(member: &ImplItem, is_for_trait: bool) -> Member {
    let (vis, name, text) = match member {
        ImplItem::Fn(it) => (&it.vis, &it.sig.ident, function(&it.attrs, &it.sig, Some(&it.block))),
        ImplItem::Const(it) => (&it.vis, &it.ident, whole(it)),
        ImplItem::Type(it) => (&it.vis, &it.ident, whole(it)),
        _ => panic!("the library cannot hold `{}`", member.to_token_stream()),
    };
    let is_type = matches!(member, ImplItem::Type(_));
    Member { name: name.to_string(), is_type, public: is_for_trait || is_public(vis), text }
}

/// An impl's type as a list of `Target`s.
fn target(ty: &Type, generics: &syn::Generics) -> String {
    let variant = match ty {
        Type::Reference(it) => {
            let kind = if it.mutability.is_some() { "Mutable" } else { "Shared" };
            return format!("Target::{kind},{}", target(&it.elem, generics));
        }
        Type::Array(_) | Type::Slice(_) => "Sequence",
        Type::Tuple(_) => "Tuple",
        Type::Path(it) => {
            let name = last_name(&it.path);
            let Some(param) = generics.type_params().find(|param| param.ident == name) else {
                return format!("Target::Named({name:?}),");
            };
            match param.bounds.first().to_token_stream().to_string().as_str() {
                "Int" | "Signed" | "Unsigned" => "Integer",
                "Ieee" => "Float",
                _ => "Any",
            }
        }
        _ => "Any",
    };
    format!("Target::{variant},")
}

fn function(attrs: &[Attribute], signature: &Signature, body: Option<&Block>) -> String {
    // No qualifier matters to the front end.
    let signature = Signature { constness: None, unsafety: None, ..signature.clone() };
    let [signature, body] =
        [signature.to_token_stream(), body.to_token_stream()].map(|it| it.to_string());
    let is_never = |it: &Attribute| it.parse_args::<Ident>().is_ok_and(|it| it == "never");
    let never_inline = attrs.iter().any(|it| it.path().is_ident("inline") && is_never(it));
    format!(
        "Text::Function {{ signature: {signature:?}, body: {body:?}, never_inline: {never_inline} }}"
    )
}

fn whole(item: &impl ToTokens) -> String {
    format!("Text::Whole({:?})", item.to_token_stream().to_string())
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn last_name(path: &syn::Path) -> String {
    path.segments.last().map_or(String::new(), |last| last.ident.to_string())
}
