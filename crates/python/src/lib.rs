//! What `python/prismc/__init__.py` calls. Other Python threads run while a shader compiles.

use std::path::PathBuf;

use prismc::{Options, Source, Target};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::create_exception!(prismc, Error, PyException, "A shader or an option is wrong, or a target lacks what it needs.");

/// A shader's name, its bytes unless they are in that file, and its options by name.
#[derive(FromPyObject)]
struct Request(PathBuf, Option<PyBackedBytes>, Vec<(String, String)>);

impl Request {
    fn run<T: Send>(
        &self,
        python: Python,
        work: impl FnOnce(Source) -> Result<T, prismc::Error> + Send,
    ) -> PyResult<T> {
        let Self(name, bytes, options) = self;
        let attempt = || {
            let options = options.iter().try_fold(Options::new(), |options, (name, value)| options.set(name, value))?;
            work(match bytes {
                Some(bytes) => Source::from_bytes(name, bytes, &options)?,
                None => Source::open(name, &options)?,
            })
        };
        python.detach(attempt).map_err(|error| Error::new_err(error.to_string()))
    }
}

type Statistics = Vec<(&'static str, f64)>;

#[pyfunction]
fn targets() -> Vec<&'static str> {
    Target::all_with_legacy().map(Target::name).collect()
}

#[pyfunction]
fn opt(python: Python, request: Request) -> PyResult<Vec<u8>> {
    request.run(python, |source| Ok(source.to_spirv()?.into_iter().flat_map(u32::to_le_bytes).collect()))
}

#[pyfunction]
fn compile(python: Python, request: Request, target: &str) -> PyResult<(Vec<u8>, String, &'static str, u32)> {
    request.run(python, |source| {
        let compiled = source.only_entry_point()?.compile(target.parse()?)?;
        Ok((compiled.code().to_vec(), compiled.assembly()?, compiled.stage(), compiled.subgroup_size()))
    })
}

#[pyfunction]
fn stats(python: Python, request: Request, target: &str) -> PyResult<Vec<(&'static str, Statistics)>> {
    request.run(python, |source| {
        let compiled = source.only_entry_point()?.compile(target.parse()?)?;
        compiled.programs().iter().map(|program| Ok((program.name(), program.statistics()?))).collect()
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Error, compile, opt, stats, targets};
}
