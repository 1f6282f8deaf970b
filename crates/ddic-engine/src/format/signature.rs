//! Ed25519 signatures. The signature is the last section, and signs every byte before it.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use super::{DIGEST_BYTES, Image, STORED_SECTIONS, Section, TABLE_START, seal, version_1};
use crate::{Bundle, BundleError};

impl Image {
    fn signed_part(&self) -> &[u8] {
        let trailer = self.section(Section::Signature).len() + DIGEST_BYTES;
        self.bytes.get(..self.stored_length - trailer).unwrap_or_default()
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
        let sections = if self.image.version == 1 { version_1::SECTIONS.len() } else { STORED_SECTIONS };
        let header_end = TABLE_START + 8 * sections;
        body.splice(header_end - 4..header_end, (Signature::BYTE_SIZE as u32).to_le_bytes());
        let signature = SigningKey::from_bytes(secret_key).sign(&body);
        body.extend(signature.to_bytes());
        seal(body)
    }
}
