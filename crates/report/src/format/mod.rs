//! A report as text.

mod fossil_db;
mod html;
mod json;
mod markdown;
mod shader_db;

use std::fmt::{self, Write};

use prismc_render::text::{number, printable};

use crate::Report;
use crate::compare::Section;
use crate::summary::Pair;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    ShaderDb,
    FossilDb,
    Markdown,
    Json,
    Html,
}

impl Report<'_> {
    /// The report, with the `top` most helped and most hurt shaders of each statistic. Only HTML shows the title.
    pub fn render(&self, format: Format, top: usize, title: &str) -> String {
        let write_section = match format {
            Format::ShaderDb => shader_db::write,
            Format::FossilDb => fossil_db::write,
            Format::Markdown => markdown::write,
            Format::Json => return json::render(self, top),
            Format::Html => return html::render(self, top, title),
        };
        let sections = self.sections.iter().map(|section| {
            let mut text = String::new();
            if self.sections.len() > 1 && format != Format::Markdown {
                text = format!("== {} ==\n\n", printable(&section.target));
            }
            write_section(&mut text, section, top).expect("a string takes any text");
            text.trim_end().to_owned() + "\n"
        });
        Vec::from_iter(sections).join("\n")
    }
}

/// A share as shader-db prints it.
fn percent(share: f64) -> String {
    if share != 0.0 && share.abs() < 0.0001 { "<.01%".to_owned() } else { format!("{:.2}%", share * 100.0) }
}

/// A share as fossil-db prints it.
fn signed_percent(share: f64) -> String {
    format!("{:+.2}%", share * 100.0)
}

/// `10 -> 9 (-10.00%)`. From 0 there is no share.
fn change(values: Pair, percent: fn(f64) -> String) -> String {
    let share = values.relative().map_or(String::new(), |share| format!(" ({})", percent(share)));
    format!("{} -> {}{share}", number(values.before), number(values.after))
}

pub(crate) fn signed_change(values: Pair) -> String {
    change(values, signed_percent)
}

/// For a table's column of changes.
fn share_or_new(values: Pair) -> String {
    values.relative().map_or_else(|| if values.after == 0.0 { "" } else { "from 0" }.to_owned(), signed_percent)
}

/// The lines for single shaders, which both of Mesa's formats get.
fn write_shaders(out: &mut String, section: &Section, top: usize, percent: fn(f64) -> String) -> fmt::Result {
    for statistic in section.changed() {
        let name = statistic.statistic.name.to_lowercase();
        for (verdict, side) in [("helped:", &statistic.helped), ("HURT:  ", &statistic.hurt)] {
            for delta in side.most(top) {
                let line =
                    format!("{name} {verdict} {}: {}", section.shared[delta.shader], change(delta.values, percent));
                writeln!(out, "{}", printable(&line))?;
            }
        }
        out.extend((top > 0).then_some('\n'));
    }
    for (verdict, names) in [("LOST:  ", &section.lost), ("GAINED:", &section.gained)] {
        names.iter().try_for_each(|name| writeln!(out, "{verdict} {}", printable(&name.to_string())))?;
        out.extend((!names.is_empty()).then_some('\n'));
    }
    Ok(())
}
