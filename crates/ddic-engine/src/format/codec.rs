//! How the catalog's values are written and read: little-endian words, and a count before each series.

use std::borrow::Cow;

use crate::{BundleError, Number, Value};

/// Deeper than any condition or setting that compiles, and shallow enough for any stack.
const MAX_DEPTH: u32 = 128;
pub(crate) const MALFORMED: BundleError = BundleError::Damaged("its catalog is malformed");

pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl Reader<'_> {
    pub(crate) fn new(bytes: &[u8]) -> Reader<'_> {
        Reader { rest: bytes, depth: 0 }
    }

    /// Fails if any bytes are left.
    pub(crate) fn finish(self) -> Result<(), BundleError> {
        if self.rest.is_empty() { Ok(()) } else { Err(MALFORMED) }
    }

    /// Reads a count, and so many items.
    pub(crate) fn series<T>(
        &mut self,
        read: impl Fn(&mut Self) -> Result<T, BundleError>,
    ) -> Result<Vec<T>, BundleError> {
        let length: u32 = self.read()?;
        // Room is made as items arrive, so a false count cannot ask for memory.
        self.nested(|reader| (0..length).map(|_| read(reader)).collect())
    }

    pub(crate) fn read<T: Codec>(&mut self) -> Result<T, BundleError> {
        T::read(self)
    }

    fn take(&mut self, length: usize) -> Result<&[u8], BundleError> {
        self.rest.split_off(..length).ok_or(MALFORMED)
    }

    pub(crate) fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, BundleError>,
    ) -> Result<T, BundleError> {
        if self.depth == MAX_DEPTH {
            return Err(MALFORMED);
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }
}

pub(crate) trait Codec: Sized {
    fn read(reader: &mut Reader<'_>) -> Result<Self, BundleError>;
    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>);
}

/// Stores a struct as its fields in order, and an enum as a tag and then the variant's fields.
/// A struct's fields after `;` are stored elsewhere.
macro_rules! codec {
    (struct $name:ident { $($field:ident),+ $(,)? $(; $($elsewhere:ident),+)? }) => {
        impl $crate::format::codec::Codec for $name {
            fn read(reader: &mut $crate::format::codec::Reader<'_>) -> Result<Self, $crate::BundleError> {
                Ok($name { $($field: reader.read()?,)+ $($($elsewhere: Default::default()),+)? })
            }

            #[cfg(feature = "write")]
            fn write(&self, output: &mut Vec<u8>) {
                $($crate::format::codec::Codec::write(&self.$field, output);)+
            }
        }
    };
    (enum $name:ty { $($tag:literal => $variant:ident $(($($field:ident),+))? $({$($named:ident),+})?),+ $(,)? }) => {
        impl $crate::format::codec::Codec for $name {
            fn read(reader: &mut $crate::format::codec::Reader<'_>) -> Result<Self, $crate::BundleError> {
                match reader.read::<u32>()? {
                    $($tag => {
                        $($(let $field = reader.read()?;)+)?
                        Ok(Self::$variant $(($($field),+))? $({$($named: reader.read()?),+})?)
                    })+
                    _ => Err($crate::format::codec::MALFORMED),
                }
            }

            #[cfg(feature = "write")]
            fn write(&self, output: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($field),+))? $({$($named),+})? => {
                        output.extend(u32::to_le_bytes($tag));
                        $($($crate::format::codec::Codec::write($field, output);)+)?
                        $($($crate::format::codec::Codec::write($named, output);)+)?
                    })+
                }
            }
        }
    };
}
pub(crate) use codec;

codec!(enum Value<'static> { 0 => Null, 1 => Text(text), 2 => Number(number), 3 => List(items), 4 => Map(entries) });
codec!(enum Option<u32> { 0 => None, 1 => Some(word) });

impl Codec for u32 {
    fn read(reader: &mut Reader<'_>) -> Result<u32, BundleError> {
        reader.take(4)?.try_into().map(u32::from_le_bytes).map_err(|_| MALFORMED)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        output.extend(self.to_le_bytes());
    }
}

impl Codec for String {
    fn read(reader: &mut Reader<'_>) -> Result<String, BundleError> {
        let length: u32 = reader.read()?;
        std::str::from_utf8(reader.take(length as usize)?).map(str::to_owned).map_err(|_| MALFORMED)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        (self.len() as u32).write(output);
        output.extend_from_slice(self.as_bytes());
    }
}

impl Codec for Cow<'static, str> {
    fn read(reader: &mut Reader<'_>) -> Result<Self, BundleError> {
        reader.read().map(Cow::Owned)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        self.to_string().write(output);
    }
}

impl Codec for Number {
    fn read(reader: &mut Reader<'_>) -> Result<Number, BundleError> {
        reader.read::<String>()?.parse().map_err(|_| MALFORMED)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        self.to_string().write(output);
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn read(reader: &mut Reader<'_>) -> Result<Vec<T>, BundleError> {
        reader.series(Reader::read)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        (self.len() as u32).write(output);
        self.iter().for_each(|item| item.write(output));
    }
}

impl<First: Codec, Second: Codec> Codec for (First, Second) {
    fn read(reader: &mut Reader<'_>) -> Result<Self, BundleError> {
        Ok((reader.read()?, reader.read()?))
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        self.0.write(output);
        self.1.write(output);
    }
}
