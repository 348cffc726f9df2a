//! Reading input without going past the limit on its size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use prismc_ir::Limit;

use crate::Options;
use crate::error::{Error, Result};

impl Options {
    /// Reads to the end, unless that is past the [limit](Options::limit) on size. `path` names the input in errors.
    pub fn read(&self, path: impl AsRef<Path>, input: impl Read) -> Result<Vec<u8>> {
        self.read_about(0, path.as_ref(), input)
    }

    pub(crate) fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let file = File::open(path).map_err(|error| Error::in_file(path, error))?;
        self.read_about(file.metadata().map_or(0, |metadata| metadata.len()), path, file)
    }

    fn read_about(&self, expected: u64, path: &Path, input: impl Read) -> Result<Vec<u8>> {
        // One byte more finds the end, or that there is too much.
        let most = self.limits()[Limit::Size];
        let mut bytes = Vec::with_capacity(expected.min(most) as usize + 1);
        input.take(most + 1).read_to_end(&mut bytes).map_err(|error| Error::in_file(path, error))?;
        self.check_size(path, &bytes).map(|()| bytes)
    }

    pub(crate) fn check_size(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.limits().check(Limit::Size, bytes.len()).map_err(|refusal| Error::in_file(path, refusal))
    }
}
