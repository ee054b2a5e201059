//! A real card for each processor, with its published figures. `docs/targets.md` names the sources.

use crate::Processor;

/// The published figures of one card.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Product {
    /// The card's marketing name.
    pub name: &'static str,
    /// Compute units as HIP counts them: on RDNA, work-group processors.
    pub compute_units: u32,
    /// The peak shader clock, in GHz.
    pub gigahertz: f64,
    /// The memory bandwidth, in GB/s.
    pub bandwidth: f64,
    /// The L2 cache that one compute unit uses, in MiB.
    pub l2_mebibytes: f64,
    /// The last cache before memory, in MiB. It is the L2 cache if there is no other.
    pub cache_mebibytes: f64,
    /// The XCDs, each with an L2 cache of its own.
    pub xcds: u32,
    /// The most memory that a card with the same processor has, in GiB.
    pub most_gibibytes: u64,
}

impl Product {
    /// Returns the card that represents a processor.
    pub fn of(processor: Processor) -> Product {
        use Processor::*;
        #[rustfmt::skip]
        let (name, compute_units, gigahertz, bandwidth, l2, cache, xcds, most_gibibytes) = match processor {
            Gfx803                  => ("Instinct MI8",              64, 1.000,  512.0,   2.0,   2.0, 1,  16),
            Gfx805                  => ("FirePro S7150",             32, 0.920,  160.0,   0.5,   0.5, 1,   8),
            Gfx810                  => ("Radeon R5, Stoney",          3, 0.847,   17.0,   0.5,   0.5, 1,  32),
            Gfx900 | Gfx9Generic    => ("Radeon RX Vega 64",         64, 1.546,  484.0,   4.0,   4.0, 1,  16),
            Gfx902 | Gfx909 |
            Gfx90c                  => ("Radeon RX Vega 11",         11, 1.400,   47.0,   1.0,   1.0, 1,  32),
            Gfx904                  => ("Radeon Pro Vega 20",        20, 1.283,  189.0,   1.0,   1.0, 1,   4),
            Gfx906                  => ("Instinct MI50",             60, 1.725, 1024.0,   4.0,   4.0, 1,  32),
            Gfx908                  => ("Instinct MI100",           120, 1.502, 1229.0,   8.0,   8.0, 1,  32),
            Gfx90a                  => ("Instinct MI250X, one die", 110, 1.700, 1638.0,   8.0,   8.0, 1,  64),
            Gfx940                  => ("Instinct MI300A",          228, 2.100, 5300.0,   4.0, 256.0, 6, 128),
            Gfx941 | Gfx942 |
            Gfx94Generic            => ("Instinct MI300X",          304, 2.100, 5300.0,   4.0, 256.0, 8, 256),
            Gfx950                  => ("Instinct MI355X",          256, 2.400, 8000.0,   4.0, 256.0, 8, 288),
            Gfx1010 | Gfx1013 |
            Gfx101Generic           => ("Radeon RX 5700 XT",         20, 1.905,  448.0,   4.0,   4.0, 1,  16),
            Gfx1011                 => ("Radeon Pro V520",           18, 1.600,  512.0,   4.0,   4.0, 1,   8),
            Gfx1012                 => ("Radeon RX 5500 XT",         11, 1.845,  224.0,   2.0,   2.0, 1,   8),
            Gfx1030 | Gfx103Generic => ("Radeon RX 6900 XT",         40, 2.250,  512.0,   4.0, 128.0, 1,  32),
            Gfx1031                 => ("Radeon RX 6700 XT",         20, 2.581,  384.0,   3.0,  96.0, 1,  12),
            Gfx1032                 => ("Radeon RX 6600 XT",         16, 2.589,  256.0,   2.0,  32.0, 1,   8),
            Gfx1033                 => ("Steam Deck",                 4, 1.600,   88.0,   1.0,   1.0, 1,  16),
            Gfx1034                 => ("Radeon RX 6500 XT",          8, 2.815,  144.0,   1.0,  16.0, 1,   8),
            Gfx1035                 => ("Radeon 680M",                6, 2.200,  102.0,   2.0,   2.0, 1,  32),
            Gfx1036                 => ("Radeon 610M",                1, 2.200,   83.0,   2.0,   2.0, 1,  32),
            Gfx1100 | Gfx11Generic  => ("Radeon RX 7900 XTX",        48, 2.500,  960.0,   6.0,  96.0, 1,  48),
            Gfx1101                 => ("Radeon RX 7800 XT",         30, 2.430,  624.0,   4.0,  64.0, 1,  28),
            Gfx1102                 => ("Radeon RX 7600",            16, 2.655,  288.0,   2.0,  32.0, 1,  16),
            Gfx1103                 => ("Radeon 780M",                6, 2.700,  120.0,   2.0,   2.0, 1,  32),
            Gfx1150                 => ("Radeon 890M",                8, 2.900,  128.0,   2.0,   2.0, 1,  32),
            Gfx1151                 => ("Radeon 8060S",              20, 2.900,  256.0,   2.0,  32.0, 1, 128),
            Gfx1152 | Gfx1153 |
            Gfx1154                 => ("Radeon 860M",                4, 3.000,  128.0,   1.0,   1.0, 1,  32),
            Gfx1200                 => ("Radeon RX 9060 XT",         16, 3.130,  322.0,   4.0,  32.0, 1,  16),
            Gfx1201 | Gfx12Generic  => ("Radeon RX 9070 XT",         32, 2.970,  645.0,   8.0,  64.0, 1,  32),
            Sm75                    => ("Tesla T4",                  40, 1.590,  320.0,   4.0,   4.0, 1,  48),
            Sm80                    => ("A100 SXM4 80 GB",          108, 1.410, 2040.0,  40.0,  40.0, 1,  80),
            Sm86                    => ("GeForce RTX 3090",          82, 1.695,  936.0,   6.0,   6.0, 1,  48),
            Sm89                    => ("GeForce RTX 4090",         128, 2.520, 1010.0,  72.0,  72.0, 1,  48),
            Sm90                    => ("H100 SXM5",                132, 1.980, 3350.0,  50.0,  50.0, 1, 141),
            Sm100                   => ("B200",                     148, 1.965, 8000.0, 126.0, 126.0, 1, 180),
            Sm120                   => ("GeForce RTX 5090",         170, 2.407, 1790.0,  96.0,  96.0, 1,  96),
        };
        Product {
            name,
            compute_units,
            gigahertz,
            bandwidth,
            l2_mebibytes: l2,
            cache_mebibytes: cache,
            xcds,
            most_gibibytes,
        }
    }

    /// Returns the bytes that calls must go through so that none finds its operands in a cache.
    pub fn flushing_bytes(&self) -> u64 {
        (2.0 * self.cache_mebibytes * f64::from(1 << 20)) as u64
    }
}
