use prismc_report::{Collection, Format, Report};

use crate::{collection, identity, render, section};

const BEFORE: [f64; 8] = [100.0, 200.0, 50.0, 80.0, 1000.0, 30.0, 540.0, 7.0];
const AFTER: [f64; 7] = [90.0, 150.0, 49.0, 70.0, 748.0, 33.0, 540.0];

fn example(format: Format, top: usize) -> String {
    Report::new(&collection("Instructions", &BEFORE), &collection("Instructions", &AFTER)).render(format, top, "")
}

#[test]
fn shader_db() {
    let expected = "\
instructions helped: s4: 1000 -> 748 (-25.20%)
instructions HURT:   s5: 30 -> 33 (10.00%)

LOST:   s7

total instructions in shared programs: 2000 -> 1680 (-16.00%)
instructions in affected programs: 1460 -> 1140 (-21.92%)
helped: 5
HURT: 1
helped stats (abs) min: 1.0 max: 252.0 x\u{304}: 64.60 x\u{303}: 10
helped stats (rel) min: 2.00% max: 25.20% x\u{304}: 14.94% x\u{303}: 12.50%
HURT stats (abs) min: 3.0 max: 3.0 x\u{304}: 3.00 x\u{303}: 3
HURT stats (rel) min: 10.00% max: 10.00% x\u{304}: 10.00% x\u{303}: 10.00%
95% mean confidence interval for instructions value: -157.38 50.71
95% mean confidence interval for instructions %-change: -25.04% 3.47%
Inconclusive result (value mean confidence interval includes 0).

LOST:   1
GAINED: 0
";
    assert_eq!(example(Format::ShaderDb, 1), expected);
}

#[test]
fn fossil_db() {
    let expected = "\
LOST:   s7

Totals:
Instrs: 2000 -> 1680 (-16.00%); split: -16.15%, +0.15%

Totals from 6 (85.71% of 7) affected shaders:
Instrs: 1460 -> 1140 (-21.92%); split: -22.12%, +0.21%
";
    assert_eq!(example(Format::FossilDb, 0), expected);
}

#[test]
fn markdown() {
    let report = example(Format::Markdown, 1);
    assert!(report.contains("| Instructions | 2000 | 1680 | -16.00% | -21.92% | 5 | 1 | inconclusive |\n"), "{report}");
    assert!(report.contains("| `s5` | 30 | 33 | +10.00% |\n| `s4` | 1000 | 748 | -25.20% |\n"), "{report}");
}

#[test]
fn a_change_too_small_to_print_is_not_zero() {
    let report = render(&collection("cycles", &[1e6]), &collection("cycles", &[1e6 - 1.0]), Format::ShaderDb);
    assert!(report.contains("total cycles in shared programs: 1000000 -> 999999 (<.01%)\n"), "{report}");
}

#[test]
fn names_stay_text() {
    let name = "=<img src=x onerror=\"go()\">, 'a' | `b`\n\x1b[2J&amp;";
    let [before, after] = [1.0, 2.0].map(|value| {
        let mut collection = Collection::default();
        collection.add(identity(name), [("<b>", value)]);
        collection.add(identity(&format!("{name}{value}")), [("<b>", value)]);
        collection
    });
    assert_eq!(section(&before, &after)["statistics"][0]["hurt"]["most"][0]["shader"], name);
    let spelled = r#"=<img src=x onerror="go()">, 'a' | `b`\n\u{1b}[2J&amp;"#;
    for format in [Format::ShaderDb, Format::FossilDb] {
        assert_eq!(render(&before, &after, format).matches(spelled).count(), 3);
    }
    let markdown = render(&before, &after, Format::Markdown);
    assert!(markdown.contains(&format!("| `` {} `` | 1 | 2 |", spelled.replace('|', r"\|"))), "{markdown}");
    assert_eq!(markdown.matches("<b>").count(), markdown.matches("`<b>`").count());
    let html = render(&before, &after, Format::Html);
    assert!(html.contains("=&lt;img src=x onerror=&quot;go()&quot;&gt;") && html.contains("&amp;amp;"));
    assert!(!html.contains("<img") && html.contains("&lt;b&gt;"));
}
