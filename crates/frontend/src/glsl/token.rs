//! Preprocessed source as tokens that know where the user wrote them.

use std::borrow::Cow;

use super::preprocess::file_index;
use super::version::{Version, directive};

/// A line of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// An index into the list of files.
    pub file: usize,
    pub line: u32,
}

/// A name, a number, a string, one character of punctuation, or a whole directive.
pub(super) struct Token<'a> {
    pub text: Cow<'a, str>,
    /// The blanks before it. Keeping them keeps operators of several characters together.
    pub indent: &'a str,
    pub place: Place,
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

/// The text of a token, or nothing past either end.
pub(super) fn text_at<'a>(tokens: &'a [Token], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// Splits the preprocessor's output, and follows its `#line` directives.
pub(super) fn scan(expanded: &str, version: Version) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut place = Place { file: 0, line: 1 };
    for line in expanded.lines() {
        if let Some(arguments) = directive(line, "line") {
            let mut arguments = arguments.split_whitespace();
            let number: u32 = arguments.next().and_then(|number| number.parse().ok()).unwrap_or(0);
            place.line = number.saturating_add(version.line_directive_offset());
            place.file = arguments.next().and_then(file_index).unwrap_or(place.file);
            continue;
        }
        let mut rest = line.trim_end();
        while !rest.is_empty() {
            let (indent, start) = rest.split_at(rest.len() - rest.trim_start().len());
            let (text, after) = start.split_at(token_length(start));
            tokens.push(Token { text: text.into(), indent, place });
            rest = after;
        }
        place.line = place.line.saturating_add(1);
    }
    tokens
}

fn token_length(text: &str) -> usize {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let length = match text.chars().next() {
        Some('#') | None => None,
        Some('"') => text[1..].find('"').map(|end| end + 2),
        Some('0'..='9') => text.find(|c| !in_word(c) && c != '.'),
        Some(first) if in_word(first) => text.find(|c| !in_word(c)),
        Some(first) => Some(first.len_utf8()),
    };
    length.unwrap_or(text.len())
}
