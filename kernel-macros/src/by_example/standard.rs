//! Prepares the calls that the compiler expands, which are those of the standard macros.
//!
//! The value of one like `line!()` depends on where and how it was written, which the compiler no longer knows.
//! So it becomes `line!(= 17u32)`. The call stays, for the linker to confirm that the macro is the standard one.

use kernel_compiler::front::standard_name;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Macro;

use super::arguments::{self, Arguments};
use super::edition::Change;
use super::expander::{Call, Expander};
use super::refusal::Refusal;
use super::{hygiene, message, stringify, token};

impl Expander {
    pub fn standard(&mut self, mac: &mut Macro) {
        let (name, call) = (standard_name(mac).unwrap_or_default(), self.open(mac));
        let tokens = match &*name {
            _ if arguments::takes_code(&name) => self.code(&name, &call, mac),
            "compile_error" | "offset_of" => Ok(token::plain(&call.arguments)),
            // The arguments of a macro that is out of sight could hold a `$`, which cannot travel.
            _ => self
                .value(&name, &call, mac)
                .map(|it| it.map(|it| quote!(= #it)).unwrap_or_default()),
        };
        match tokens {
            Ok(tokens) => mac.tokens = tokens,
            Err(refusal) => refusal.replace(mac, &call.name),
        }
    }

    fn code(&mut self, name: &str, call: &Call, mac: &mut Macro) -> Result<TokenStream, Refusal> {
        if message::depends_on_edition(name, &call.arguments) {
            self.editions.assume(mac.delimiter.span().join(), Change::In2021);
        }
        mac.tokens = self.stash.stream(&message::make_explicit(name, &call.arguments));
        // A panic is reported at the outermost call.
        if let Some(last) = mac.path.segments.last_mut().filter(|_| !call.is_as_written) {
            last.ident.set_span(last.ident.span().located_at(call.origin));
        }
        let mut arguments = Arguments::of(mac).ok_or(Refusal::NoRule)??;
        arguments.visit(&mut self.conditions);
        arguments.visit(self);
        Ok(arguments.into_tokens())
    }

    fn value(
        &mut self,
        name: &str,
        call: &Call,
        mac: &Macro,
    ) -> Result<Option<TokenStream>, Refusal> {
        let origin = || match hygiene::is_from_outer_macro(call.origin) {
            true => Err(Refusal::OuterPosition),
            false => Ok(call.origin.unwrap()),
        };
        let literal = |value: &dyn quote::ToTokens| quote!(#value);
        Ok(Some(match name {
            "cfg" => literal(&self.conditions.holds(&call.arguments)),
            "line" => literal(&(origin()?.line() as u32)),
            "column" => literal(&(origin()?.column() as u32)),
            "file" => literal(&origin()?.file()),
            // This is rustc's own printer, on rustc's own tokens.
            "stringify" if call.is_as_written => literal(&mac.tokens.to_string()),
            "stringify" => literal(&stringify::exact(&call.arguments)?),
            "env" => literal(&variable(call)?.ok_or(Refusal::Environment)?),
            "option_env" => match variable(call)? {
                Some(value) => quote!(::core::option::Option::Some(#value)),
                None => quote!(::core::option::Option::<&str>::None),
            },
            _ => return Ok(None),
        }))
    }
}

/// The value of the environment variable that a call names. rustc tracks it, since it expands the call too.
fn variable(call: &Call) -> Result<Option<String>, Refusal> {
    let first = call.arguments.split(|token| token.is(",")).next().unwrap_or_default();
    let name: syn::LitStr = syn::parse2(token::plain(first)).map_err(|_| Refusal::Environment)?;
    Ok(std::env::var(name.value()).ok())
}
