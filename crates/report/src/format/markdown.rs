//! Tables for a pull request.

use std::fmt::{self, Write};

use prismc_render::text::{counted, markdown_code, number};

use super::share_or_new;
use crate::compare::Section;
use crate::summary::Pair;

fn cells(values: Pair) -> String {
    format!("{} | {} | {}", number(values.before), number(values.after), share_or_new(values))
}

/// Names from a file could be markup, though those of drivers never are.
fn label(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " -/".contains(c));
    if is_plain { name.to_owned() } else { markdown_code(name) }
}

pub(super) fn write(out: &mut String, section: &Section, top: usize) -> fmt::Result {
    if !section.target.is_empty() {
        writeln!(out, "### {}\n", label(&section.target))?;
    }
    let (shared, lost, gained) = (counted(section.shared.len(), "shader"), section.lost.len(), section.gained.len());
    writeln!(out, "{} of {shared} changed; {lost} lost, {gained} gained.\n", section.affected)?;
    if section.affected > 0 {
        writeln!(out, "| Statistic | Before | After | Change | In affected | Helped | Hurt | Verdict |")?;
        writeln!(out, "|---|--:|--:|--:|--:|--:|--:|---|")?;
        for change in section.changed() {
            let (name, total, affected) =
                (label(&change.statistic.name), cells(change.total), share_or_new(change.affected));
            let (helped, hurt, verdict) =
                (change.helped.deltas.len(), change.hurt.deltas.len(), change.verdict.brief());
            writeln!(out, "| {name} | {total} | {affected} | {helped} | {hurt} | {verdict} |")?;
        }
        writeln!(out)?;
    }
    for change in section.changed().filter(|_| top > 0) {
        writeln!(
            out,
            "<details><summary>\n\n{}: most hurt and most helped\n\n</summary>\n",
            label(&change.statistic.name)
        )?;
        writeln!(out, "| Shader | Before | After | Change |\n|---|--:|--:|--:|")?;
        for delta in change.hurt.most(top).into_iter().chain(change.helped.most(top)) {
            writeln!(
                out,
                "| {} | {} |",
                markdown_code(&section.shared[delta.shader].to_string()),
                cells(delta.values)
            )?;
        }
        writeln!(out, "\n</details>\n")?;
    }
    for (heading, names) in [("Lost", &section.lost), ("Gained", &section.gained)] {
        if !names.is_empty() {
            writeln!(out, "| {heading} |\n|---|")?;
            names.iter().try_for_each(|name| writeln!(out, "| {} |", markdown_code(&name.to_string())))?;
            writeln!(out)?;
        }
    }
    Ok(())
}
