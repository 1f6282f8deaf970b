//! Ed25519 signatures. The signature is the last section, and signs every byte before it.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use super::{DIGEST_BYTES, HEADER_BYTES, Image, Section, seal};
use crate::{Bundle, BundleError};

impl Image {
    fn signed_part(&self) -> &[u8] {
        let trailer = self.section(Section::Signature).len() + DIGEST_BYTES;
        self.bytes.get(..self.bytes.len() - trailer).unwrap_or_default()
    }
}

impl Bundle {
    /// Like [`Bundle::from_bytes`], but refuses a bundle that none of the Ed25519 `public_keys` signed.
    /// Only the frame is read before the signature has been checked.
    pub fn from_signed_bytes(bytes: Vec<u8>, public_keys: &[[u8; 32]]) -> Result<Bundle, BundleError> {
        let image = Image::open(bytes)?;
        let signature =
            Signature::from_slice(image.section(Section::Signature)).map_err(|_| BundleError::Unsigned)?;
        let is_signer = |key: &[u8; 32]| {
            VerifyingKey::from_bytes(key)
                .and_then(|key| key.verify_strict(image.signed_part(), &signature))
                .is_ok()
        };
        if !public_keys.iter().any(is_signer) {
            return Err(BundleError::Untrusted);
        }
        Bundle::from_image(image)
    }

    /// This bundle's bytes, signed with an Ed25519 secret key in place of any earlier signature.
    pub fn to_signed_bytes(&self, secret_key: &[u8; 32]) -> Vec<u8> {
        let mut body = self.image.signed_part().to_vec();
        // The signature's length is the header's last word.
        body.splice(HEADER_BYTES - 4..HEADER_BYTES, (Signature::BYTE_SIZE as u32).to_le_bytes());
        let signature = SigningKey::from_bytes(secret_key).sign(&body);
        body.extend(signature.to_bytes());
        seal(body)
    }
}
