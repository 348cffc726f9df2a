//! The functions of `include/prismc.h`, which documents them.

use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe};

use prismc::{Options, Source};
use safer_ffi::prelude::*;

/// The options so far, or the first mistake in them.
#[derive_ReprC]
#[repr(opaque)]
struct Settings(Result<Options, String>);

#[derive_ReprC]
#[repr(opaque)]
struct Outcome(Result<Output, CString>);

struct Output {
    bytes: Vec<u8>,
    assembly: Option<CString>,
}

type Text<'a> = Option<char_p::Ref<'a>>;
type Bytes<'a> = Option<c_slice::Ref<'a, u8>>;
type Failure = Box<dyn std::error::Error>;

fn text<'a>(text: Text<'a>, role: &str) -> Result<&'a str, String> {
    let bytes = text.ok_or_else(|| format!("the {role} is NULL"))?.to_bytes();
    str::from_utf8(bytes).map_err(|_| format!("the {role} is not UTF-8"))
}

/// A message may quote a shader, which may hold any character.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no NUL is left")
}

/// Opens a shader and works on it. A panic must not reach the caller.
fn outcome(
    name: Text,
    shader: Bytes,
    settings: Option<&Settings>,
    work: impl FnOnce(&Source) -> Result<Output, Failure>,
) -> repr_c::Box<Outcome> {
    let attempt = || {
        let options = settings.map_or_else(|| Ok(Options::new()), |settings| settings.0.clone())?;
        work(&Source::from_bytes(text(name, "name")?, shader.ok_or("the shader is NULL")?.as_slice(), &options)?)
    };
    let result = panic::catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| Err("internal error".into()));
    Box::new(Outcome(result.map_err(|error| c_string(&error.to_string())))).into()
}

#[ffi_export]
fn prismc_options_new() -> repr_c::Box<Settings> {
    Box::new(Settings(Ok(Options::new()))).into()
}

#[ffi_export]
fn prismc_options_set(settings: &mut Settings, name: Text<'_>, value: Text<'_>) {
    let set = |options: Options| {
        options.set(text(name, "option's name")?, text(value, "option's value")?).map_err(|error| error.to_string())
    };
    settings.0 = settings.0.clone().and_then(set);
}

#[ffi_export]
fn prismc_options_free(settings: Option<repr_c::Box<Settings>>) {
    drop(settings);
}

#[ffi_export]
fn prismc_opt(name: Text<'_>, shader: Bytes<'_>, settings: Option<&Settings>) -> repr_c::Box<Outcome> {
    outcome(name, shader, settings, |source| {
        Ok(Output { bytes: source.to_spirv()?.into_iter().flat_map(u32::to_ne_bytes).collect(), assembly: None })
    })
}

#[ffi_export]
fn prismc_compile(
    name: Text<'_>,
    shader: Bytes<'_>,
    target: Text<'_>,
    settings: Option<&Settings>,
) -> repr_c::Box<Outcome> {
    outcome(name, shader, settings, |source| {
        let compiled = source.only_entry_point()?.compile(text(target, "target")?.parse()?)?;
        Ok(Output { bytes: compiled.code().to_vec(), assembly: Some(c_string(&compiled.assembly()?)) })
    })
}

#[ffi_export]
fn prismc_result_error(outcome: &Outcome) -> Text<'_> {
    outcome.0.as_ref().err().map(|message| message.as_c_str().into())
}

#[ffi_export]
fn prismc_result_bytes(outcome: &Outcome) -> c_slice::Ref<'_, u8> {
    outcome.0.as_ref().map_or(&[][..], |output| &output.bytes).into()
}

#[ffi_export]
fn prismc_result_assembly(outcome: &Outcome) -> Text<'_> {
    outcome.0.as_ref().ok()?.assembly.as_deref().map(Into::into)
}

#[ffi_export]
fn prismc_result_free(outcome: Option<repr_c::Box<Outcome>>) {
    drop(outcome);
}
