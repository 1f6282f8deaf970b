//! A type for each table's indexes, so that one table's cannot be used in another.

use super::codec::{Codec, Reader};
use crate::BundleError;

macro_rules! ids {
    ($($(#[$about:meta])* $name:ident,)+) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in the table.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Codec for $name {
            fn read(reader: &mut Reader<'_>) -> Result<$name, BundleError> {
                reader.read().map($name)
            }

            #[cfg(feature = "write")]
            fn write(&self, output: &mut Vec<u8>) {
                self.0.write(output);
            }
        }
    )+};
}

ids! {
    /// A number in a pattern.
    NumberId,
    /// A glob or a regular expression.
    MatcherId,
    /// A nested list of patterns.
    ListId,
    /// A literal or a setting in a condition.
    ConstantId,
    /// One conjunct of a `:when`.
    ConditionId,
    /// What a `define` names.
    NamedId,
    /// What a `calls` or a `called` asks.
    QueryId,
}
