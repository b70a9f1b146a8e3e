//! Checking a file's digests while it streams.

use md5::Md5;
use sha2::digest::DynDigest;
use sha2::{Sha256, Sha512};

use super::TransferError;

/// A digest that the file must have, in hex of either case.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    Sha256(String),
    Sha512(String),
    Md5(String),
}

/// Checks one digest of a file that passes by in chunks.
pub(super) struct Verifier {
    algorithm: &'static str,
    expected: String,
    hasher: Box<dyn DynDigest + Send>,
}

impl Verifier {
    pub fn new(digest: Expected) -> Self {
        let (algorithm, expected, hasher): (_, _, Box<dyn DynDigest + Send>) = match digest {
            Expected::Sha256(hex) => ("sha256", hex, Box::<Sha256>::default()),
            Expected::Sha512(hex) => ("sha512", hex, Box::<Sha512>::default()),
            Expected::Md5(hex) => ("md5", hex, Box::<Md5>::default()),
        };
        Self {
            algorithm,
            expected,
            hasher,
        }
    }

    pub fn update(&mut self, chunk: &[u8]) {
        self.hasher.update(chunk);
    }

    pub fn finish(self) -> Result<(), TransferError> {
        let actual = hex::encode(self.hasher.finalize());
        if actual.eq_ignore_ascii_case(&self.expected) {
            return Ok(());
        }
        Err(TransferError::WrongDigest {
            algorithm: self.algorithm,
            expected: self.expected,
            actual,
        })
    }
}
