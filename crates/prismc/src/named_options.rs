//! Options by name, for the bindings to other languages.

use std::str::FromStr;

use crate::Options;
use crate::error::{Error, Result};

fn parsed<T: FromStr>(name: &str, value: &str, expected: &str) -> Result<T> {
    value.parse().map_err(|_| Error::new(format_args!("the option `{name}` takes {expected}, not `{value}`")))
}

impl Options {
    /// Calls the method of this name with a value given as text, such as `set("strip_debug", "true")`. The two arguments of
    /// `specialize`, `default_value` and `limit` are joined by `=`.
    pub fn set(self, name: &str, value: &str) -> Result<Self> {
        let flag = || parsed(name, value, "true or false");
        let pair = || {
            value
                .split_once('=')
                .ok_or_else(|| Error::new(format_args!("the option `{name}` takes KEY=VALUE, not `{value}`")))
        };
        Ok(match name {
            "define" => self.define(value),
            "include_dir" => self.include_dir(value),
            "stage" => self.stage(value)?,
            "entry" => self.entry(value),
            "specialize" => self.specialize(pair()?.0, pair()?.1),
            "default_value" => self.default_value(parsed(name, pair()?.0, "a numeric id")?, pair()?.1),
            "freeze_specialization" => self.freeze_specialization(flag()?),
            "strip_debug" => self.strip_debug(flag()?),
            "strip_reflection" => self.strip_reflection(flag()?),
            "subgroup_size" => self.subgroup_size(parsed(name, value, "a number")?),
            "optimize" => self.optimize(flag()?),
            "exact_floats" => self.exact_floats(flag()?),
            "link" => self.link(flag()?),
            "limit" => self.limit(pair()?.0, parsed(name, pair()?.1, "a number")?)?,
            "disable" => self.disable(value)?,
            _ => return Err(Error::new(format_args!("unknown option `{name}`"))),
        })
    }
}
