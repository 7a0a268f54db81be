//! The condition under which a launch may run a kernel's compact form.

/// Ends the name of the entry that is a kernel's compact form.
pub const COMPACT: &str = "$compact";

/// The name of the kernel that an entry is a form of.
pub fn kernel_name(entry: &str) -> &str {
    entry.strip_suffix(COMPACT).unwrap_or(entry)
}

/// What follows `// .compact KERNEL` in the builder's PTX: steps, with `; ` between them.
///
/// A step is an operation and its operands. Each of those is a sum of products, such as `-1+p3.0.8*gx`.
///
/// | Word | Stands for |
/// |---|---|
/// | `p3.8.4` | The unsigned number in the PTX's parameter 3, from byte 8 on, of 4 bytes |
/// | `gx`, `by` and so on | The grid's size or the block's, along an axis |
/// | `s2` | The result of step 2, counted from 0 |
/// | `max A B` | The greater |
/// | `div A B` | The quotient, rounded down. The condition fails if `B` is less than 1. |
/// | `or A B` | `A`, or `B` if that is 0 |
/// | `any A B..` | Nothing. The condition fails if all are negative. |
///
/// It also fails if a number is too large for an `i128`.
#[derive(Debug)]
pub struct Condition {
    /// That of `any` has no operation.
    steps: Vec<(Option<Operation>, Vec<Sum>)>,
}

type Sum = Vec<Vec<Factor>>;

type Operation = fn(i128, i128) -> Option<i128>;

#[derive(Clone, Copy, Debug)]
enum Factor {
    Number(i128),
    Step(usize),
    Input(Input),
}

/// A number that a launch knows.
#[derive(Clone, Copy, Debug)]
pub enum Input {
    /// Up to 8 bytes of one of the PTX's parameters, as an unsigned number.
    Parameter {
        /// Which parameter, counted from 0.
        index: usize,
        /// The first of the bytes.
        offset: usize,
        /// How many there are.
        size: usize,
    },
    /// The blocks along an axis.
    Grid(usize),
    /// A block's threads along an axis.
    Block(usize),
}

impl Condition {
    /// `None` if the text is not of this format.
    pub fn parse(text: &str) -> Option<Self> {
        let step = |text: &str| {
            let mut words = text.split(' ');
            let operation: Option<Operation> = match words.next()? {
                "max" => Some(|a, b| Some(a.max(b))),
                "div" => Some(|a, b| (b > 0).then(|| a.div_euclid(b))),
                "or" => Some(|a, b| Some(if a == 0 { b } else { a })),
                "any" => None,
                _ => return None,
            };
            let sum = |it: &str| {
                it.split('+').map(|term| term.split('*').map(factor).collect()).collect()
            };
            Some((operation, words.map(sum).collect::<Option<_>>()?))
        };
        Some(Self { steps: text.split_terminator("; ").map(step).collect::<Option<_>>()? })
    }

    /// Whether a launch meets it. `results` is room to work in, and `input` gives `None` for a number that
    /// the launch does not have.
    pub fn holds(&self, results: &mut Vec<i128>, input: impl Fn(Input) -> Option<u64>) -> bool {
        results.clear();
        self.steps.iter().all(|(operation, operands)| {
            let times = |product: i128, factor: &Factor| {
                product.checked_mul(match *factor {
                    Factor::Number(number) => number,
                    Factor::Step(step) => *results.get(step)?,
                    Factor::Input(which) => input(which)?.into(),
                })
            };
            let plus =
                |sum: i128, term: &Vec<Factor>| sum.checked_add(term.iter().try_fold(1, times)?);
            let mut values = operands.iter().map(|sum| sum.iter().try_fold(0, plus));
            let result = match operation {
                None => values.any(|it| it >= Some(0)).then_some(0),
                Some(f) => values.next().flatten().and_then(|a| f(a, values.next()??)),
            };
            result.inspect(|&it| results.push(it)).is_some()
        })
    }
}

fn factor(word: &str) -> Option<Factor> {
    let axis = |name| ["x", "y", "z"].iter().position(|&it| it == name);
    Some(match word.split_at_checked(1)? {
        ("s", step) => Factor::Step(step.parse().ok()?),
        ("g", name) => Factor::Input(Input::Grid(axis(name)?)),
        ("b", name) => Factor::Input(Input::Block(axis(name)?)),
        ("p", place) => match Vec::from_iter(place.split('.').map(|it| it.parse().ok()))[..] {
            [Some(index), Some(offset), Some(size @ ..=8)] => {
                Factor::Input(Input::Parameter { index, offset, size })
            }
            _ => return None,
        },
        _ => Factor::Number(word.parse().ok()?),
    })
}
