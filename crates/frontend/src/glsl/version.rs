//! The `#version` line.

use std::fmt;
use std::path::Path;

use crate::Error;

const ES_VERSIONS: [u32; 4] = [100, 300, 310, 320];
const DESKTOP_VERSIONS: [u32; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Profile {
    Es,
    Core,
    Compatibility,
}

/// A dialect of GLSL. It prints as its `#version` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version {
    pub number: u32,
    pub profile: Profile,
}

impl Version {
    pub const ES_100: Self = Self { number: 100, profile: Profile::Es };
    pub const DESKTOP_110: Self = Self { number: 110, profile: Profile::Core };

    /// The version that `text` declares, and `text` without the directive. The directive may come
    /// after other lines, as it does where an engine has put its macros first.
    pub fn take_from(path: &Path, text: &str) -> Result<(Option<Self>, String), Error> {
        let code = blank_comments(text);
        let mut start = 0;
        for (line, number) in code.split_inclusive('\n').zip(1..) {
            if let Some(arguments) = directive(line, "version") {
                let version = Self::parse(arguments).ok_or_else(|| Error {
                    line: Some(number),
                    ..Error::new(path, format!("unknown GLSL version `{arguments}`"))
                })?;
                let end = start + line.trim_end().len();
                let start = end - line.trim().len();
                return Ok((Some(version), [&text[..start], &text[end..]].concat()));
            }
            start += line.len();
        }
        Ok((None, text.to_owned()))
    }

    fn parse(arguments: &str) -> Option<Self> {
        let words: Vec<_> = arguments.split_whitespace().collect();
        let number = words.first()?.parse().ok()?;
        let desktop = DESKTOP_VERSIONS.contains(&number);
        let profile = match words[1..] {
            [] | ["es"] if ES_VERSIONS.contains(&number) => Profile::Es,
            [] | ["core"] if desktop => Profile::Core,
            ["compatibility"] if desktop => Profile::Compatibility,
            _ => return None,
        };
        Some(Self { number, profile })
    }

    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }

    /// Whether this is older than the given version of its own family.
    pub fn predates(self, desktop: u32, es: u32) -> bool {
        self.number < if self.is_es() { es } else { desktop }
    }

    /// Whether Vulkan GLSL can be written in this version.
    pub fn allows_vulkan(self) -> bool {
        !self.predates(140, 310) && self.profile != Profile::Compatibility
    }

    /// The version that source of this version is compiled as. ES stays ES, for its precisions.
    pub fn upgraded(self) -> Self {
        match (self.profile, self.number) {
            (Profile::Es, 310) => self,
            (Profile::Es, _) => Self { number: 320, ..self },
            _ => Self { number: self.number.max(450), profile: Profile::Core },
        }
    }

    /// What `#line N` adds to N to number the next line.
    pub fn line_directive_offset(self) -> u32 {
        self.predates(330, 100).into()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profile = match self.profile {
            Profile::Es if self.number >= 300 => " es",
            Profile::Compatibility if self.number >= 150 => " compatibility",
            _ => "",
        };
        write!(f, "#version {}{profile}", self.number)
    }
}

/// The arguments, if `line` is the preprocessor directive `name`.
pub(super) fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)?;
    Some(rest.trim())
}

/// `text` with spaces in place of comments, and every other byte where it was.
pub(super) fn blank_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(slash) = rest.find('/') {
        code.push_str(&rest[..slash]);
        rest = &rest[slash..];
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map_or(rest.len(), |end| end + "/**/".len())
        } else {
            code.push('/');
            rest = &rest[1..];
            continue;
        };
        code.extend(rest[..length].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        rest = &rest[length..];
    }
    code + rest
}
