//! What passes did at a place in the source, or nearly did and why not.

use std::cell::RefCell;

use prismc_ir::Pos;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub pass: &'static str,
    pub pos: Pos,
    /// Whether the optimization was made.
    pub applied: bool,
    pub text: String,
}

/// Collects remarks while one shader is compiled. Passes write them only if they are given one of these.
#[derive(Debug, Default)]
pub struct Remarks(RefCell<Vec<Remark>>);

impl Remarks {
    pub fn applied(&self, pass: &'static str, pos: Pos, text: impl Into<String>) {
        self.0.borrow_mut().push(Remark { pass, pos, applied: true, text: text.into() });
    }

    pub fn missed(&self, pass: &'static str, pos: Pos, text: impl Into<String>) {
        self.0.borrow_mut().push(Remark { pass, pos, applied: false, text: text.into() });
    }

    /// A pass that runs again may manage what it missed, and will say so anew if it does not.
    pub(crate) fn forget_missed(&self, pass: &str) {
        self.0.borrow_mut().retain(|remark| remark.applied || remark.pass != pass);
    }

    pub fn into_vec(self) -> Vec<Remark> {
        self.0.into_inner()
    }
}
