//! Tokens, and a cursor over them.

use std::str::FromStr;

use crate::eval::from_f64;
use crate::{Limit, Limits, Scalar, Type};

/// Why a text is no shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

/// A word with any sigil before it, a quoted string, one other character, a line break, or nothing at the end.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Token<'_> {
    pub fn error<T>(self, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError { line: self.line, column: self.column, message: message.into() })
    }

    pub fn expected<T>(self, what: &str) -> Parsed<T> {
        match self.text {
            "" => self.error(format!("expected {what}, found the end of the text")),
            "\n" => self.error(format!("expected {what}, found the end of the line")),
            text => self.error(format!("expected {what}, found `{text}`")),
        }
    }
}

fn token_length(rest: &str, first: char) -> usize {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
    let end_of = |stop: &dyn Fn(char) -> bool| rest[1..].find(stop).map_or(rest.len(), |length| length + 1);
    match first {
        '#' => end_of(&|c| c == '\n'),
        '"' => (end_of(&|c| c == '"' || c == '\n') + 1).min(rest.len()),
        _ if in_word(first) || "%@^!".contains(first) => end_of(&|c| !in_word(c)),
        _ => first.len_utf8(),
    }
}

pub(super) struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    /// Of regions or types.
    depth: usize,
    limits: Limits,
}

impl<'a> Cursor<'a> {
    pub fn new(mut rest: &'a str, limits: Limits) -> Self {
        let (mut tokens, mut line, mut column) = (Vec::<Token>::new(), 1, 1);
        while let Some(first) = rest.chars().next() {
            let (text, after) = rest.split_at(token_length(rest, first));
            let ends_a_line = first == '\n' && tokens.last().is_some_and(|last| last.text != "\n");
            if ends_a_line || !(first.is_whitespace() || first == '#') {
                tokens.push(Token { text, line, column });
            }
            (line, column) = if first == '\n' { (line + 1, 1) } else { (line, column + text.chars().count() as u32) };
            rest = after;
        }
        tokens.push(Token { text: "", line, column });
        Self { tokens, at: 0, depth: 0, limits }
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        token
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        self.eat_with(|found| (found == text).then_some(())).is_some()
    }

    /// Takes the next token if `read` makes something of it.
    pub fn eat_with<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let item = read(self.peek().text)?;
        self.take();
        Some(item)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.peek().expected(&format!("`{text}`")) }
    }

    pub fn expect_with<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.eat_with(read).map_or_else(|| self.peek().expected(what), Ok)
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        self.expect_with("the end of the line", |text| matches!(text, "" | "\n").then_some(()))
    }

    /// Goes one level into something nested, until [`leave`](Self::leave).
    pub fn enter(&mut self) -> Parsed<()> {
        self.depth += 1;
        self.limits.check(Limit::Nesting, self.depth).or_else(|refusal| self.peek().error(refusal))
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Takes a comma that goes on with a list, or the bracket that closes it. Call it before each item.
    pub fn list_goes_on(&mut self, close: &str, is_first: bool) -> Parsed<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if is_first || self.eat(",") { Ok(true) } else { self.peek().expected(&format!("`,` or `{close}`")) }
    }

    /// Items between parentheses, with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while self.list_goes_on(")", items.is_empty())? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let item = inside(self)?;
        self.expect(")")?;
        Ok(item)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.expect_with("a number in range", |text| text.parse().ok())
    }

    /// A comma and a number.
    pub fn next_number<T: FromStr>(&mut self) -> Parsed<T> {
        self.expect(",")?;
        self.number()
    }

    /// `name(number)`, if the next token is `name`.
    pub fn attribute<T: FromStr>(&mut self, name: &str) -> Parsed<Option<T>> {
        self.eat(name).then(|| self.parenthesized(Self::number)).transpose()
    }

    /// A quoted string, in which `\22;` is the character with that hexadecimal code.
    pub fn string(&mut self) -> Parsed<String> {
        self.expect_with("a string", |text| {
            let mut parts = text.strip_prefix('"')?.strip_suffix('"')?.split('\\');
            let mut string = parts.next()?.to_owned();
            for part in parts {
                let (code, rest) = part.split_once(';')?;
                string.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
                string.push_str(rest);
            }
            Some(string)
        })
    }

    pub fn value_type(&mut self) -> Parsed<Type> {
        self.expect_with("a type", type_named)
    }

    /// A constant and its bits: `true`, `1`, `1.0`, `1:i8`, `1.0:f16` or `0x3c00:f16`.
    pub fn literal(&mut self) -> Parsed<(Scalar, u64)> {
        let token = self.take();
        let scalar = match token.text {
            "true" | "false" => return Ok((Scalar::Bool, (token.text == "true").into())),
            _ if self.eat(":") => self.expect_with("a scalar type", Scalar::from_name)?,
            text if text.starts_with("0x") || text.parse::<i128>().is_ok() => Scalar::I32,
            text if text.parse::<f32>().is_ok() => Scalar::F32,
            _ => return token.expected("a value"),
        };
        match literal_bits(token.text, scalar) {
            Some(bits) => Ok((scalar, bits)),
            None => token.expected(&format!("a constant of type {scalar}")),
        }
    }
}

fn literal_bits(text: &str, scalar: Scalar) -> Option<u64> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= scalar.mask());
    }
    match scalar {
        Scalar::F32 => Some(from_f64(scalar, text.parse::<f32>().ok()?.into())),
        Scalar::F16 | Scalar::F64 => Some(from_f64(scalar, text.parse().ok()?)),
        _ => {
            let (value, largest) = (text.parse::<i128>().ok()?, i128::from(scalar.mask()));
            (-1 - largest / 2..=largest).contains(&value).then_some(value as u64 & scalar.mask())
        }
    }
}

pub(super) fn type_named(name: &str) -> Option<Type> {
    let (scalar, count) = name.split_once('x').unwrap_or((name, "1"));
    let count = count.parse().ok().filter(|count| (1..=Type::MAX_COMPONENTS as u8).contains(count))?;
    Some(Scalar::from_name(scalar)?.times(count))
}
