//! The file in which a program keeps what it tuned at first use. A build can embed its lines.
//!
//! Each line stands alone, with its own version and checksum, so processes only ever append, and
//! damage costs only the lines that it touches. `docs/internals/formats.md` gives the fields.

use std::fmt;

use crate::Processor;
use crate::container::hash;

/// The name of the file in a container.
pub const FILE: &str = "winners.txt";
/// A measured winner must be this many times as fast as the present choice. The best of several
/// noisy times is too low, and without a margin it would displace kernels that are as fast.
pub const MEASURED_GAIN: f64 = 1.03;
/// How each line of this version starts.
const START: &str = "tensile-winner 1 ";

/// The kernel that was measured to be the fastest for one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptWinner {
    /// The checksum of the library whose kernels competed.
    pub library: u64,
    /// The card's processor and its compute units.
    pub card: (Processor, u32),
    /// The kernel's name and, after a slash, the splits of k that its solution fixes.
    pub kernel: String,
    /// The nanoseconds of the library's own choice, and those of the winner.
    pub nanoseconds: [u64; 2],
    /// The call, in the words of the runtime's log.
    pub call: String,
}

impl KeptWinner {
    /// Returns `None` for a line that is damaged, or of another version.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (text, checksum) = str::from_utf8(line).ok()?.trim().rsplit_once(' ')?;
        let text = text.trim_start_matches('\u{feff}');
        (u64::from_str_radix(checksum, 16) == Ok(hash(text.as_bytes()))).then_some(())?;
        let mut words = text.strip_prefix(START)?.splitn(7, ' ');
        let mut next = || words.next();
        Some(KeptWinner {
            library: u64::from_str_radix(next()?, 16).ok()?,
            card: (next()?.parse().ok()?, next()?.parse().ok()?),
            kernel: next()?.into(),
            nanoseconds: [next()?.parse().ok()?, next()?.parse().ok()?],
            call: next()?.into(),
        })
    }
}

/// Its line, without a line break.
impl fmt::Display for KeptWinner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((processor, units), [before, after]) = (self.card, self.nanoseconds);
        let (library, kernel, call) = (self.library, &self.kernel, &self.call);
        let text =
            format!("{START}{library:016x} {processor} {units} {kernel} {before} {after} {call}");
        write!(f, "{text} {:016x}", hash(text.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_unless_any_byte_of_it_changed() {
        let winner = KeptWinner {
            library: 7,
            card: (Processor::Gfx90a, 104),
            kernel: "kernel/1".into(),
            nanoseconds: [900, 800],
            call: "--gemm s,NN,1,2,3,1 --reads-c".into(),
        };
        let line = winner.to_string().into_bytes();
        assert_eq!(
            KeptWinner::parse(&[&line[..], b"\r\n"].concat()),
            Some(winner)
        );
        for at in 0..line.len() {
            let mut changed = line.clone();
            changed[at] ^= 1;
            assert_eq!(KeptWinner::parse(&changed), None, "{at}");
            assert_eq!(KeptWinner::parse(&line[..at]), None, "{at}");
        }
    }
}
