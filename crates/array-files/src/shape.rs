//! The dimensions of an array.

use std::fmt;
use std::str::FromStr;

/// NumPy's limit, so that every shape can be written as `.npy`.
const MAX_RANK: usize = 64;

/// The dimensions of an array, slowest first: `[height, width]` for a grey image, and
/// `[height, width, channels]` for a colour one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    dims: Vec<usize>,
}

/// Text or dimensions that do not make a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ShapeError {
    /// The text is not whole numbers joined by `x`.
    #[error("`{0}` is not a shape; write height x width, as in 1080x1920")]
    Syntax(String),
    /// The array would be larger than any address space.
    #[error("the shape {0} has more values than can be addressed")]
    TooLarge(String),
    /// There are more dimensions than NumPy allows.
    #[error("the shape has {0} dimensions, and the limit is {MAX_RANK}")]
    TooManyDimensions(usize),
}

impl Shape {
    /// A shape with these dimensions. None at all means a single value.
    pub fn new(dims: impl Into<Vec<usize>>) -> Result<Self, ShapeError> {
        let shape = Self { dims: dims.into() };
        if shape.dims.len() > MAX_RANK {
            return Err(ShapeError::TooManyDimensions(shape.dims.len()));
        }
        // Zeros are left out, so that no product of some of the dimensions can overflow either.
        let bytes = shape.dims.iter().try_fold(size_of::<f64>(), |n, &d| n.checked_mul(d.max(1)));
        match bytes {
            Some(_) => Ok(shape),
            None => Err(ShapeError::TooLarge(shape.to_string())),
        }
    }

    /// The dimensions, slowest first.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.dims.iter().product()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dims: Vec<String> = self.dims.iter().map(usize::to_string).collect();
        if dims.is_empty() { f.pad("scalar") } else { f.pad(&dims.join("×")) }
    }
}

impl FromStr for Shape {
    type Err = ShapeError;

    /// Reads `1080x1920`, or any other number of dimensions. `X` and `×` also separate them.
    fn from_str(text: &str) -> Result<Self, ShapeError> {
        let dims = text.split(['x', 'X', '×']).map(|dim| {
            dim.trim().parse().map_err(|error: std::num::ParseIntError| match error.kind() {
                std::num::IntErrorKind::PosOverflow => ShapeError::TooLarge(text.to_owned()),
                _ => ShapeError::Syntax(text.to_owned()),
            })
        });
        Self::new(dims.collect::<Result<Vec<usize>, _>>()?)
    }
}
