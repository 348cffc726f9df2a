//! Statistics files, and the reports on them. A zero byte parts the file before from the one after.

#![no_main]

use prismc_report::{Collection, Format, Gate, Report};

libfuzzer_sys::fuzz_target!(|input: &[u8]| prismc_fuzz::attempt(input, test));

fn test(input: &[u8]) {
    let mut files = input.splitn(2, |&byte| byte == 0).map(Collection::read);
    let (Some(Ok(before)), Some(Ok(after))) = (files.next(), files.next()) else { return };
    let report = Report::new(&before, &after);
    for format in [Format::ShaderDb, Format::FossilDb, Format::Markdown, Format::Json, Format::Html] {
        _ = report.render(format, 3, "input");
    }
    _ = Gate::check(&before, &after, &[], &["Instructions"]);
}
