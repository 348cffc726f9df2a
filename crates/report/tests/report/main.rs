//! Reports on small collections whose results are known.

mod arithmetic;
mod formats;
mod gate;
mod reading;

use prismc_report::{Collection, Format, Identity, Report};
use serde_json::Value;

fn identity(shader: &str) -> Identity {
    Identity { target: "gpu".into(), shader: shader.into(), ..Identity::default() }
}

/// The shaders `s0`, `s1` and so on, with one statistic.
fn collection(statistic: &str, values: &[f64]) -> Collection {
    let mut collection = Collection::default();
    for (index, &value) in values.iter().enumerate() {
        collection.add(identity(&format!("s{index}")), [(statistic, value)]);
    }
    collection
}

fn render(before: &Collection, after: &Collection, format: Format) -> String {
    Report::new(before, after).render(format, 5, "title")
}

/// The JSON report's first target.
fn section(before: &Collection, after: &Collection) -> Value {
    serde_json::from_str::<Value>(&render(before, after, Format::Json)).unwrap()["targets"][0].take()
}
