//! Literals and constant expressions, folded by the ISA's rules: 64-bit integers, and doubles.

use super::{Parser, Result};
use crate::lexer::{Kind, Token};

#[derive(Clone, Copy)]
pub(super) enum Constant {
    Signed(i64),
    Unsigned(u64),
    /// The bits of a `0f` literal, which arithmetic cannot use.
    Single(u32),
    Double(f64),
}

use Constant::{Double, Signed, Single, Unsigned};

impl Constant {
    /// An integer's bits.
    pub fn integer(self) -> Option<u64> {
        match self {
            Signed(value) => Some(value as u64),
            Unsigned(value) => Some(value),
            Single(_) | Double(_) => None,
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn constant(&mut self) -> Result<Constant> {
        let condition = self.binary(0)?;
        let mark = self.tokens.next;
        if !self.tokens.eat("?") {
            return Ok(condition);
        }
        let condition = condition.integer().ok_or_else(|| mark.error("needs an integer"))?;
        let yes = self.nested(Self::constant)?;
        self.tokens.expect(":")?;
        let no = self.nested(Self::constant)?;
        let chosen = if condition != 0 { yes } else { no };
        Ok(match (chosen, matches!(yes, Unsigned(_)) || matches!(no, Unsigned(_))) {
            (Signed(value), true) => Unsigned(value as u64),
            _ => chosen,
        })
    }

    pub(super) fn integer(&mut self) -> Result<u64> {
        let start = self.tokens.next;
        self.constant()?.integer().ok_or_else(|| start.error("is not an integer"))
    }

    /// The `+ 4` or `- 4` after a name, or else 0.
    pub(super) fn offset(&mut self) -> Result<Option<i64>> {
        let present = self.tokens.at("+") || self.tokens.at("-");
        Ok(if present { Some(self.integer()? as i64) } else { None })
    }

    /// A literal that fits 32 bits.
    pub(super) fn small_number(&mut self, what: &str) -> Result<u32> {
        let token = self.tokens.expect_kind(Kind::Number, what)?;
        let value = number(token)?.integer().and_then(|value| u32::try_from(value).ok());
        value.ok_or_else(|| token.error(&format!("is out of range for {what}")))
    }

    /// Operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Constant> {
        let mut left = self.unary()?;
        while let Some(level) = precedence(self.tokens.next.text).filter(|&level| level > floor) {
            let operator = self.tokens.take();
            let right = self.nested(|parser| parser.binary(level))?;
            left = apply(operator, left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Constant> {
        let token = self.tokens.next;
        match token.kind {
            Kind::Number => number(self.tokens.take()),
            Kind::Decimal => {
                let value = self.tokens.take().text.parse();
                value.map(Double).map_err(|_| token.error("is not a number"))
            }
            _ if self.tokens.eat("WARP_SZ") => Ok(Signed(32)),
            _ if ["+", "-", "!", "~"].iter().any(|it| self.tokens.eat(it)) => self.prefixed(token),
            _ if self.tokens.eat("(") => {
                if self.tokens.at(".s64") || self.tokens.at(".u64") {
                    let cast = self.tokens.take();
                    self.tokens.expect(")")?;
                    return self.prefixed(cast);
                }
                let value = self.nested(Self::constant)?;
                self.tokens.expect(")")?;
                Ok(value)
            }
            _ => Err(self.tokens.expected("a value")),
        }
    }

    fn prefixed(&mut self, operator: Token<'a>) -> Result<Constant> {
        let value = self.nested(Self::unary)?;
        Ok(match (operator.text, value, value.integer()) {
            ("+", ..) => value,
            ("-", Signed(value), _) => Signed(value.wrapping_neg()),
            ("-", Unsigned(value), _) => Unsigned(value.wrapping_neg()),
            ("-", Single(bits), _) => Single(bits ^ (1 << 31)),
            ("-", Double(value), _) => Double(-value),
            ("!", _, Some(bits)) => truth(bits == 0),
            ("~", _, Some(bits)) => Unsigned(!bits),
            (".s64", _, Some(bits)) => Signed(bits as i64),
            (".u64", _, Some(bits)) => Unsigned(bits),
            _ => return Err(operator.error("needs an integer")),
        })
    }
}

fn number(token: Token<'_>) -> Result<Constant> {
    let text = token.text;
    let exact = |digits: usize| {
        let bits = u64::from_str_radix(&text[2..], 16).ok().filter(|_| text.len() == 2 + digits);
        bits.ok_or_else(|| token.error(&format!("must have exactly {digits} hexadecimal digits")))
    };
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => return Ok(Single(exact(8)? as u32)),
        [b'0', b'd' | b'D', ..] => return Ok(Double(f64::from_bits(exact(16)?))),
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let unsigned = digits.strip_suffix('U');
    let value = u64::from_str_radix(unsigned.unwrap_or(digits), radix)
        .map_err(|_| token.error("is not a number that fits 64 bits"))?;
    Ok(match i64::try_from(value) {
        Ok(value) if unsigned.is_none() => Signed(value),
        _ => Unsigned(value),
    })
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

fn truth(value: bool) -> Constant {
    Signed(value.into())
}

fn compare<T: PartialOrd>(operator: &str, left: T, right: T) -> Option<Constant> {
    Some(truth(match operator {
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        ">" => left > right,
        "<=" => left <= right,
        ">=" => left >= right,
        _ => return None,
    }))
}

fn apply(operator: Token<'_>, left: Constant, right: Constant) -> Result<Constant> {
    let mismatch = || operator.error("cannot combine these two values");
    if let (Double(a), Double(b)) = (left, right) {
        return match operator.text {
            "+" => Ok(Double(a + b)),
            "-" => Ok(Double(a - b)),
            "*" => Ok(Double(a * b)),
            "/" => Ok(Double(a / b)),
            other => compare(other, a, b).ok_or_else(mismatch),
        };
    }
    let (a, b) = left.integer().zip(right.integer()).ok_or_else(mismatch)?;
    let signed = matches!((left, right), (Signed(_), Signed(_)));
    let typed = |bits: u64| if signed { Signed(bits as i64) } else { Unsigned(bits) };
    let amount = b as u32;
    Ok(match (operator.text, left) {
        ("+", _) => typed(a.wrapping_add(b)),
        ("-", _) => typed(a.wrapping_sub(b)),
        ("*", _) => typed(a.wrapping_mul(b)),
        ("/" | "%", _) if b == 0 => return Err(operator.error("divides by zero")),
        ("/", _) if signed => Signed((a as i64).wrapping_div(b as i64)),
        ("/", _) => Unsigned(a / b),
        ("%", _) => Signed((a % b) as i64),
        ("<<", Signed(value)) => Signed(value.unbounded_shl(amount)),
        (">>", Signed(value)) => Signed(value.unbounded_shr(amount)),
        ("<<", _) => Unsigned(a.unbounded_shl(amount)),
        (">>", _) => Unsigned(a.unbounded_shr(amount)),
        ("&", _) => typed(a & b),
        ("|", _) => typed(a | b),
        ("^", _) => typed(a ^ b),
        ("&&", _) => truth(a != 0 && b != 0),
        ("||", _) => truth(a != 0 || b != 0),
        (other, _) if signed => compare(other, a as i64, b as i64).ok_or_else(mismatch)?,
        (other, _) => compare(other, a, b).ok_or_else(mismatch)?,
    })
}
