//! Exact decimal numbers, so that no rounding can move a value across a limit.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

const MAX_DIGITS: u32 = 38;
const MAX_EXPONENT: i64 = 400;

/// All that fit in an `i64`.
const POWERS_OF_TEN: [i64; 19] = {
    let mut powers = [1; 19];
    let mut rest = powers.as_mut_slice();
    while let [before @ .., last] = rest {
        *last = 10i64.pow(before.len() as u32);
        rest = before;
    }
    powers
};

/// An exact decimal of up to 38 significant digits. `5` equals `5.0`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number {
    // Two halves, since the alignment of `u128` would make every `Value` larger.
    // Trailing zeros live in the exponent, so equal numbers have equal fields.
    digits: [u64; 2],
    exponent: i16,
    negative: bool,
}

/// Why a text is not a [`Number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NumberError {
    /// It is not written as a number.
    Malformed,
    /// It is an integer that does not fit in 64 bits.
    IntegerTooLarge,
    /// It has too many digits, or too large an exponent, to be held exactly.
    Inexact,
}

impl Number {
    /// Zero.
    pub const ZERO: Number = Number { digits: [0, 0], exponent: 0, negative: false };

    fn new(negative: bool, mut digits: u128, mut exponent: i64) -> Option<Number> {
        if digits == 0 {
            return Some(Number::ZERO);
        }
        while digits.is_multiple_of(10) {
            digits /= 10;
            exponent += 1;
        }
        (digits.ilog10() < MAX_DIGITS && exponent.abs() <= MAX_EXPONENT).then_some(Number {
            digits: [digits as u64, (digits >> 64) as u64],
            exponent: exponent as i16,
            negative,
        })
    }

    fn integer(negative: bool, mut digits: u64) -> Number {
        let mut exponent: i16 = 0;
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
            exponent += 1;
        }
        Number { digits: [digits, 0], exponent, negative }
    }

    fn digits(self) -> u128 {
        u128::from(self.digits[0]) | u128::from(self.digits[1]) << 64
    }

    /// The number in millionths, if that is whole and fits. Such numbers compare as integers do.
    #[inline]
    pub(crate) fn to_millionths(self) -> Option<i64> {
        let scale = *POWERS_OF_TEN.get(usize::try_from(self.exponent + 6).ok()?)?;
        let [digits, 0] = self.digits else { return None };
        let magnitude = i64::try_from(digits).ok()?.checked_mul(scale)?;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    pub(crate) fn from_millionths(count: i128) -> Option<Number> {
        Number::new(count < 0, count.unsigned_abs(), -6)
    }

    /// The greatest `i64` that is not above it, or else the least of all.
    pub(crate) fn floor(self) -> i64 {
        self.to_i64().unwrap_or_else(|| {
            let near = self.to_f64().floor() as i64;
            if Number::from(near) > self { near.saturating_sub(1) } else { near }
        })
    }

    /// The digits as they read with `exponent`, which is at most this number's own.
    fn digits_at(self, exponent: i16) -> Option<u128> {
        if self == Number::ZERO {
            return Some(0);
        }
        self.digits().checked_mul(10u128.checked_pow(u32::try_from(self.exponent - exponent).ok()?)?)
    }

    /// The shortest decimal that reads back as `value`; `None` for NaN and the infinities.
    pub fn from_f64(value: f64) -> Option<Number> {
        format!("{value:e}").parse().ok()
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// The number as an `i64`, if it is whole and fits.
    pub fn to_i64(self) -> Option<i64> {
        let magnitude = i128::try_from(self.digits_at(0)?).ok()?;
        i64::try_from(if self.negative { -magnitude } else { magnitude }).ok()
    }

    /// The sum, if it can be held exactly.
    pub fn checked_add(self, other: Number) -> Option<Number> {
        if self == Number::ZERO || other == Number::ZERO {
            return Some(if self == Number::ZERO { other } else { self });
        }
        let exponent = self.exponent.min(other.exponent);
        let (left, right) = (self.digits_at(exponent)?, other.digits_at(exponent)?);
        let negative = if left >= right { self.negative } else { other.negative };
        let digits =
            if self.negative == other.negative { left.checked_add(right)? } else { left.abs_diff(right) };
        Number::new(negative, digits, exponent.into())
    }

    /// The difference, if it can be held exactly.
    pub(crate) fn checked_sub(self, other: Number) -> Option<Number> {
        self.checked_add(Number { negative: !other.negative && other != Number::ZERO, ..other })
    }

    /// The product, if it can be held exactly.
    pub(crate) fn checked_mul(self, other: Number) -> Option<Number> {
        let mut exponent = i64::from(self.exponent) + i64::from(other.exponent);
        // Zeros at the end of the product do not count as digits, so they must not make it overflow.
        let (mut twos, mut fives) = (self.digits(), other.digits());
        if twos.is_multiple_of(5) {
            (twos, fives) = (fives, twos);
        }
        while twos != 0 && fives != 0 && twos.is_multiple_of(2) && fives.is_multiple_of(5) {
            (twos, fives, exponent) = (twos / 2, fives / 5, exponent + 1);
        }
        Number::new(self.negative != other.negative, twos.checked_mul(fives)?, exponent)
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Number {
        Number::integer(false, value)
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number::integer(value < 0, value.unsigned_abs())
    }
}

/// Reads MELD's and JSON's numbers: `-12`, `0.5`, `1e3`.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Number, NumberError> {
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let negative = unsigned.len() < text.len();
        if is_digits(unsigned) {
            let integer = if negative {
                text.parse::<i64>().map(Number::from)
            } else {
                text.parse::<u64>().map(Number::from)
            };
            return integer.map_err(|_| NumberError::IntegerTooLarge);
        }
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        if !(is_digits(whole)
            && is_digits(fraction)
            && is_digits(power.strip_prefix(['+', '-']).unwrap_or(power)))
        {
            return Err(NumberError::Malformed);
        }
        let power: i32 = power.parse().map_err(|_| NumberError::Inexact)?;
        let written = || whole.bytes().chain(fraction.bytes());
        let zeros = written().rev().take_while(|&digit| digit == b'0').count();
        written()
            .take(whole.len() + fraction.len() - zeros)
            .try_fold(0u128, |digits, digit| digits.checked_mul(10)?.checked_add(u128::from(digit - b'0')))
            .and_then(|digits| {
                Number::new(negative, digits, i64::from(power) + zeros as i64 - fraction.len() as i64)
            })
            .ok_or(NumberError::Inexact)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        if self.negative != other.negative {
            return other.negative.cmp(&self.negative);
        }
        // At most one side is scaled up, and if that overflows it is the larger.
        let exponent = self.exponent.min(other.exponent);
        let magnitude = |number: &Number| number.digits_at(exponent).unwrap_or(u128::MAX);
        let order = magnitude(self).cmp(&magnitude(other));
        if self.negative { order.reverse() } else { order }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Writes plain digits that read back as the same number, in MELD and in JSON.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let places = usize::from(self.exponent.unsigned_abs());
        if self.exponent < 0 {
            let digits = format!("{:0>width$}", self.digits(), width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            return write!(formatter, "{sign}{whole}.{fraction}");
        }
        let largest = if self.negative { i64::MIN.unsigned_abs() } else { u64::MAX };
        let fits = self.digits_at(0).is_some_and(|digits| digits <= u128::from(largest));
        write!(formatter, "{sign}{}{}{}", self.digits(), "0".repeat(places), if fits { "" } else { ".0" })
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for NumberError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            NumberError::Malformed => "it is not a number",
            NumberError::IntegerTooLarge => "an integer must fit in 64 bits",
            NumberError::Inexact => {
                "a number may have at most 38 significant digits and an exponent up to 400"
            }
        })
    }
}

impl std::error::Error for NumberError {}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn zeros_at_the_end_of_a_result_do_not_count_as_digits() {
        let (twos, fives) = (number("73786976294838206464.0"), number("931322574615478515625.0"));
        assert_eq!([twos.checked_mul(fives), fives.checked_mul(twos)], [Some(number("68719476736e30")); 2]);
        assert_eq!(twos.checked_mul(twos), None);
        let large = number("7e50");
        assert_eq!([large.checked_sub(Number::ZERO), Number::ZERO.checked_add(large)], [Some(large); 2]);
    }

    #[test]
    fn spellings_of_one_number_are_equal() {
        for (left, right) in [("5", "5.0"), ("-0", "0.000"), ("1e3", "1000"), ("007", "7"), ("0.50", "5E-1")]
        {
            assert_eq!(number(left), number(right));
        }
        assert_eq!(Number::from_f64(0.1), Some(number("0.1")));
        assert_eq!(Number::from_f64(f64::NAN), None);
    }

    #[test]
    fn order_is_exact() {
        let rising = [
            "-1e300",
            "-9223372036854775808",
            "-1.5",
            "-1e-300",
            "0",
            "1e-300",
            "100",
            "100.00000000000000000001",
            "9007199254740992",
            "9007199254740993",
            "18446744073709551615",
            "1e300",
        ];
        for (left_place, left) in rising.iter().enumerate() {
            for (right_place, right) in rising.iter().enumerate() {
                assert_eq!(number(left).cmp(&number(right)), left_place.cmp(&right_place), "{left} {right}");
            }
            assert_eq!(number(&number(left).to_string()), number(left));
        }
    }

    #[test]
    fn what_cannot_be_held_is_refused() {
        let error = |text: &str| text.parse::<Number>().unwrap_err();
        assert_eq!(error("18446744073709551616"), NumberError::IntegerTooLarge);
        assert_eq!(error("-9223372036854775809"), NumberError::IntegerTooLarge);
        assert_eq!(error("1e999"), NumberError::Inexact);
        assert_eq!(error(&format!("0.{}", "1".repeat(39))), NumberError::Inexact);
        for text in ["", "-", "+5", "1.", ".5", "1e", "0x1", "1 "] {
            assert_eq!(error(text), NumberError::Malformed, "{text}");
        }
    }

    #[test]
    fn sums_are_exact() {
        assert_eq!(number("0.1").checked_add(number("0.2")), Some(number("0.3")));
        assert_eq!(number("1").checked_add(number("-2.5")), Some(number("-1.5")));
        assert_eq!(number("1e300").checked_add(number("1")), None);
        assert_eq!(number("-1200").to_i64(), Some(-1200));
        assert_eq!(number("1.5").to_i64(), None);
    }
}
