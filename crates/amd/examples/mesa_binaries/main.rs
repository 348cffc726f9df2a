//! Runs Mesa's RDNA2 binaries of the shaders in `tests/kernels` in the simulator, and their SPIR-V on a Vulkan device,
//! and compares the results. `tools/checks/rdna2-simulator` prepares the arguments:
//!
//!     mesa_binaries LISTINGS STATISTICS
//!
//! Beside each compute shader it leaves the buffers before the run (`.0.bin`, `.1.bin`) and the device's output
//! (`.expected.bin`), for checks of other binaries.

mod listing;
mod workloads;

use std::error::Error;
use std::fs;
use std::process::ExitCode;

use prismc_amd::sim::simulate;
use prismc_vulkan::{Device, ProgramOptions};
use prismc_workload::{Launch, Outcome, Output, Slot, Workload};

use listing::Listing;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How far float outputs may differ: devices filter with 8-bit weights, and colours are exported as 16-bit floats.
const TOLERANCE: f32 = 0.02;

fn main() -> Result<ExitCode> {
    let [_, listings, statistics] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: mesa_binaries LISTINGS STATISTICS".into());
    };
    let (listings, statistics) = (fs::read_to_string(listings)?, fs::read_to_string(statistics)?);
    let device = Device::open()?;
    let (mut passed, mut failed) = (0, 0);
    for line in statistics.lines() {
        let statistics: serde_json::Value = serde_json::from_str(line)?;
        let path = statistics["shader"].as_str().ok_or("statistics without a shader")?;
        match check(&device, path, &listings, &statistics["executables"][0]) {
            Ok(()) => passed += 1,
            Err(error) => {
                println!("{path}: {error}");
                failed += 1;
            }
        }
    }
    println!("{passed} of {} of Mesa's binaries give the results of {}", passed + failed, device.name());
    Ok(if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(device: &Device, path: &str, listings: &str, statistics: &serde_json::Value) -> Result<()> {
    let listing = Listing::find(listings, path)?;
    let code = listing.code()?;
    let metadata = listing.metadata(&code, statistics)?;
    let workload = workloads::for_stage(&metadata.stage);
    let spirv: Vec<u32> = fs::read(path)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let expected = device.program(&spirv, &ProgramOptions::default())?.run(&workload)?;
    if let Launch::Compute { .. } = workload.launch {
        for (slot, buffer) in &workload.resources.buffers {
            fs::write(format!("{path}.{}.bin", slot.binding), &buffer.bytes)?;
        }
        fs::write(format!("{path}.expected.bin"), &expected.resources.buffers[&Slot::new(0, 1)].bytes)?;
    }
    compare(&workload, &simulate(&code, &metadata, &workload)?, &expected)
}

fn compare(workload: &Workload, simulated: &Outcome, expected: &Outcome) -> Result<()> {
    if expected.resources == workload.resources && expected.invocations.iter().all(Option::is_none) {
        return Err("the shader writes nothing".into());
    }
    for (slot, buffer) in &expected.resources.buffers {
        let mut pairs = simulated.resources.buffers[slot].words().zip(buffer.words()).enumerate();
        if let Some((index, (got, wanted))) = pairs.find(|(_, (got, wanted))| got != wanted) {
            return Err(format!("word {index} of buffer {slot} is {got:#x}, and {wanted:#x} on the device").into());
        }
    }
    if simulated.resources.images != expected.resources.images {
        return Err("an image differs".into());
    }
    if simulated.invocations.len() != expected.invocations.len() {
        return Err("the number of invocations differs".into());
    }
    for (index, pair) in simulated.invocations.iter().zip(&expected.invocations).enumerate() {
        let (got, wanted) = match pair {
            (Some(got), Some(wanted)) => (got, wanted),
            (None, None) => continue,
            _ => return Err(format!("invocation {index} survives in only one of the runs").into()),
        };
        // The device also reports the built-in outputs that a shader declares and never writes.
        for (output, &wanted) in
            wanted.iter().filter(|(output, _)| !matches!(output, Output::PointSize | Output::CullDistance(_)))
        {
            match got.get(output) {
                None if matches!(output, Output::ClipDistance(_)) && !got.contains_key(&Output::ClipDistance(0)) => {}
                Some(&got) if agree(got, wanted) => {}
                got => {
                    return Err(
                        format!("invocation {index}: {output} is {got:x?}, and {wanted:x} on the device").into()
                    );
                }
            }
        }
    }
    Ok(())
}

/// The shaders' integer outputs are small, so they read as denormals or NaN, and must be equal.
fn agree(got: u32, wanted: u32) -> bool {
    let (a, b) = (f32::from_bits(got), f32::from_bits(wanted));
    got == wanted || (!a.is_subnormal() && !b.is_subnormal() && (a - b).abs() <= TOLERANCE)
}
