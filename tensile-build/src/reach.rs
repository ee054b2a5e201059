//! Ranks sub-libraries by the problems that their rows serve.

/// The problems that a sub-library's rows serve. The root tries these kinds in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RowReach {
    /// Only those of their own sizes.
    OwnSize,
    /// Those that they are nearest to.
    Nearest,
    /// Those that nothing else fits.
    LastResort,
}
