//! The intervals here are SciPy's: `stats.t.interval(0.95, len(d) - 1, numpy.mean(d), stats.sem(d))`, where `d` holds
//! the differences, or the shares, of the shaders that changed.

use serde_json::{Value, json};

use crate::{collection, section};

fn change(statistic: &str, before: &[f64], after: &[f64]) -> Value {
    section(&collection(statistic, before), &collection(statistic, after))["statistics"][0].take()
}

#[track_caller]
fn assert_near<const N: usize>(object: &Value, names: [&str; N], expected: [f64; N]) {
    for (name, expected) in names.into_iter().zip(expected) {
        let found = object[name].as_f64().unwrap();
        assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{name} is {found}, not {expected}");
    }
}

#[track_caller]
fn assert_intervals(change: &Value, value: [f64; 2], relative: [f64; 2], verdict: &str) {
    assert_near(&change["value_interval"], ["low", "high"], value);
    assert_near(&change["relative_interval"], ["low", "high"], relative);
    assert_eq!(change["verdict"], verdict);
}

#[test]
fn sums_and_spreads_leave_out_what_did_not_change() {
    let before = [100.0, 200.0, 50.0, 80.0, 1000.0, 30.0, 540.0];
    let change = change("Instructions", &before, &[90.0, 150.0, 49.0, 70.0, 748.0, 33.0, 540.0]);
    assert_eq!(change["total"], json!({ "before": 2000.0, "after": 1680.0, "change": -0.16 }));
    assert_near(&change["affected"], ["before", "after", "change"], [1460.0, 1140.0, -320.0 / 1460.0]);
    assert_eq!((&change["helped"]["count"], &change["hurt"]["count"]), (&5.into(), &1.into()));
    let spread = ["min", "max", "mean", "median"];
    assert_near(&change["helped"]["absolute"], spread, [1.0, 252.0, 64.6, 10.0]);
    assert_near(&change["helped"]["relative"], spread, [0.02, 0.252, 0.1494, 0.125]);
    assert_near(&change["hurt"]["relative"], spread, [0.1; 4]);
    let most = change["helped"]["most"].as_array().unwrap().iter().map(|it| it["shader"].as_str().unwrap());
    assert_eq!(Vec::from_iter(most), ["s4", "s1", "s3", "s0", "s2"]);
    let (value, relative) = ([-157.3782307438461, 50.71156407717944], [-0.2503873614314178, 0.03472069476475115]);
    assert_intervals(&change, value, relative, "value_includes_zero");
}

#[test]
fn no_change_has_no_interval() {
    let change = change("Instructions", &[5.0, 0.0], &[5.0, 0.0]);
    assert_eq!(change["total"], json!({ "before": 5.0, "after": 5.0, "change": 0.0 }));
    assert_eq!((&change["value_interval"], &change["verdict"]), (&Value::Null, &"unchanged".into()));
}

#[test]
fn one_shader_has_no_interval_and_two_a_wide_one() {
    let one = change("Instructions", &[10.0, 7.0], &[9.0, 7.0]);
    assert_eq!((&one["value_interval"], &one["verdict"]), (&Value::Null, &"too_few".into()));
    let two = change("Instructions", &[10.0, 20.0], &[11.0, 23.0]);
    assert_near(&two["hurt"]["absolute"], ["median"], [2.0]);
    let (value, relative) = ([-10.706204736174694, 14.706204736174694], [-0.19265511840436728, 0.4426551184043673]);
    assert_intervals(&two, value, relative, "value_includes_zero");
}

#[test]
fn a_change_from_zero_has_no_share() {
    let some = change("Spilled VGPRs", &[0.0, 0.0, 4.0, 10.0], &[5.0, 6.0, 9.0, 14.0]);
    let (value, relative) = ([3.700771736374889, 6.2992282636251105], [-4.575137012874244, 6.225137012874244]);
    assert_intervals(&some, value, relative, "percent_includes_zero");
    let all = change("Spilled VGPRs", &[0.0; 3], &[4.0; 3]);
    assert_eq!(all["total"], json!({ "before": 0.0, "after": 12.0, "change": null }));
    assert_eq!((&all["relative_interval"], &all["verdict"]), (&Value::Null, &"hurt".into()));
}

#[test]
fn more_waves_are_better_and_more_registers_worse() {
    let (value, relative) = ([3.8175536947162922, 10.182446305283708], [0.29161177279530276, 1.0417215605380306]);
    for (statistic, verdict) in [("Subgroups per SIMD", "helped"), ("threads", "helped"), ("VGPRs", "hurt")] {
        let change = change(statistic, &[8.0, 8.0, 16.0, 12.0], &[16.0, 12.0, 24.0, 20.0]);
        assert_intervals(&change, value, relative, verdict);
        assert_eq!(change[verdict]["count"], 4);
    }
}

#[test]
fn small_shaders_can_make_the_shares_tell_another_story() {
    let mixed = |large: usize, small: usize| {
        let side = |values: [f64; 2]| [vec![values[0]; large], vec![values[1]; small]].concat();
        change("Instructions", &side([1000.0, 1.0]), &side([990.0, 2.0]))
    };
    let (value, relative) = ([-12.273718623227824, -4.583424233915034], [-0.2187687099509183, 0.48734013852234687]);
    assert_intervals(&mixed(6, 1), value, relative, "percent_includes_zero");
    let (value, relative) = ([-7.684181407439939, -4.982485259226727], [0.2026342525896056, 0.45069908074372783]);
    assert_intervals(&mixed(40, 20), value, relative, "intervals_disagree");
}
