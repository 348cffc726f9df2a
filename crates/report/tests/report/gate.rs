use prismc_report::{Gate, Threshold};

use crate::collection;

fn regressions(statistic: &str, before: &[f64], after: &[f64], thresholds: &[&str]) -> Result<Vec<String>, String> {
    let thresholds = Vec::from_iter(thresholds.iter().map(|text| text.parse().unwrap()));
    let keys = ["Instructions", "Subgroups per SIMD"];
    Ok(Gate::check(&collection(statistic, before), &collection(statistic, after), &thresholds, &keys)?.regressions)
}

#[test]
fn a_change_of_exactly_the_limit_passes() {
    let found = |thresholds| regressions("Instructions", &[100.0; 3], &[107.0, 108.0, 50.0], thresholds).unwrap();
    assert_eq!(found(&["instructions=7%"]), ["s1 on gpu: Instructions 100 -> 108 (+8.00%); allowed: 7%"]);
    assert_eq!(found(&["Instrs=7", "0"]), ["s1 on gpu: Instructions 100 -> 108 (+8.00%); allowed: 7"]);
    assert_eq!((found(&["8%"]).len(), found(&[]).len()), (0, 2));
}

#[test]
fn fewer_waves_are_a_regression() {
    let found = regressions("Subgroups per SIMD", &[16.0, 16.0], &[32.0, 8.0], &["25%"]).unwrap();
    assert_eq!(found, ["s1 on gpu: Subgroups per SIMD 16 -> 8 (-50.00%); allowed: 25%"]);
}

#[test]
fn new_spills_fail_at_any_threshold() {
    let found = regressions("Spilled VGPRs", &[0.0, 1.0], &[2.0, 3.0], &["spilled-vgprs=10"]).unwrap();
    assert_eq!(found, ["s0 on gpu: Spilled VGPRs 0 -> 2; newly spills"]);
}

#[test]
fn a_wrong_threshold_is_an_error() {
    assert!(regressions("Instructions", &[1.0], &[2.0], &["instructons=1"]).unwrap_err().contains("`instructons`"));
    for text in ["", "vgprs", "vgprs=-1", "vgprs=NaN", "5%%"] {
        assert!(text.parse::<Threshold>().is_err(), "{text}");
    }
}
