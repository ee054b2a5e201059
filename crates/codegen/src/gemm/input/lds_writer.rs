//! Writes staging registers to LDS, with the widest writes that the layout allows.

use std::ops::Range;

use super::{Conversion, LdsAddress, Loader, Staging};
use crate::emit::{KernelBuilder, RegPlace};
use crate::gemm::plan::{LdsDirection, LdsTile, TileCoord};
use crate::gemm::weights::ChunkConversion;

struct LdsWrite {
    start: TileCoord,
    /// For each element, the index of its load and its index within that load.
    elements: Vec<(usize, usize)>,
    bytes: u32,
    /// The loads that no earlier write has needed.
    new_vectors: Range<usize>,
}

impl LdsWrite {
    /// The number of loads that must have arrived before this write.
    fn vectors_needed(&self) -> usize {
        let vectors = self.elements.iter().map(|&(vector, _)| vector + 1);
        vectors.max().unwrap_or(0)
    }

    fn mixes_vectors(&self) -> bool {
        let (first, _) = self.elements[0];
        self.elements.iter().any(|&(vector, _)| vector != first)
    }
}

pub struct LdsWriter<'a> {
    /// The write address, which alternates between the LDS buffers.
    pub address: LdsAddress<'a>,
    /// The writes, in the order in which their loads arrive.
    writes: Vec<LdsWrite>,
    /// Whether every write gathers its data from several loads, into registers of its own.
    pub transposes: bool,
    conversion: Option<Conversion>,
    unpacking: Option<ChunkConversion<'a>>,
}

impl<'a> LdsWriter<'a> {
    pub fn new(
        b: &mut KernelBuilder,
        tile: &'a LdsTile,
        loader: &Loader<'a>,
        staging: &Staging,
        conversion: Option<Conversion>,
        saves_registers: bool,
    ) -> Self {
        let mut writes = widest_writes(tile, loader, staging);
        writes.sort_by_key(LdsWrite::vectors_needed);
        let mut arrived = 0;
        for write in &mut writes {
            let needed = write.vectors_needed();
            write.new_vectors = std::mem::replace(&mut arrived, needed)..needed;
        }
        LdsWriter {
            transposes: writes.iter().all(LdsWrite::mixes_vectors),
            address: LdsAddress::new(
                b,
                tile,
                LdsDirection::Write,
                [loader.row, loader.k],
                saves_registers,
            ),
            writes,
            conversion,
            unpacking: (loader.chunks.as_ref())
                .map(|chunks| ChunkConversion::new(b, chunks, loader.input.data_type)),
        }
    }

    pub fn count(&self) -> usize {
        self.writes.len()
    }

    /// Returns, for each load, the write after which its registers are free.
    pub fn last_uses(&self) -> Vec<usize> {
        let mut last = vec![0; self.writes.last().map_or(0, |write| write.new_vectors.end)];
        for (index, write) in self.writes.iter().enumerate() {
            for &(vector, _) in &write.elements {
                last[vector] = index;
            }
        }
        last
    }

    /// The number of registers in a write's data.
    pub fn words(&self, index: usize) -> u32 {
        self.writes[index].bytes.div_ceil(4)
    }

    /// The loads that a write is the first to need.
    pub fn new_loads(&self, index: usize) -> Range<usize> {
        self.writes[index].new_vectors.clone()
    }

    /// Gathers the data of a write, and converts it if necessary.
    pub fn gather(&self, b: &mut KernelBuilder, staging: &Staging, index: usize) -> RegPlace {
        let write = &self.writes[index];
        if let Some(unpacking) = &self.unpacking {
            let ((vector, first), count) = (write.elements[0], write.elements.len());
            return unpacking.gather(b, staging.chunks[vector], first as u32, count as u32);
        }
        let size = staging.input.stored.size();
        let place = |&(vector, i): &(usize, usize)| {
            RegPlace::within(staging.vectors[vector], i as u32 * size, size)
        };
        let places: Vec<RegPlace> = write.elements.iter().map(place).collect();
        match &self.conversion {
            Some(conversion) => conversion.gather(b, &places),
            None => b.gather(&places, size),
        }
    }

    pub fn write(&self, b: &mut KernelBuilder, loader: &Loader, index: usize, data: RegPlace) {
        let write = &self.writes[index];
        let (address, offset) = self.address.of(b, write.start);
        b.masked(loader.lanes(write.elements[0].0), |b| {
            b.write_lds(data, write.bytes, address, offset)
        });
    }

    pub fn write_all(&self, b: &mut KernelBuilder, loader: &Loader, staging: &Staging) {
        for index in 0..self.count() {
            for vector in self.new_loads(index) {
                (0..staging.vectors[vector].words())
                    .for_each(|word| staging.round(b, vector, word));
            }
            let data = self.gather(b, staging, index);
            self.write(b, loader, index, data);
        }
        self.address.forget_copies();
    }
}

/// Merges a thread's elements into writes, in the order of their LDS addresses.
fn widest_writes(tile: &LdsTile, loader: &Loader, staging: &Staging) -> Vec<LdsWrite> {
    let size = staging.input.data_type.size();
    let of_vector = |vector| {
        staging
            .elements(vector)
            .enumerate()
            .map(move |(i, (element, _))| (tile.plain_offset(element), (vector, i), element))
    };
    let mut elements: Vec<_> = (0..staging.vectors.len()).flat_map(of_vector).collect();
    elements.sort_unstable_by_key(|&(offset, ..)| offset);

    let mut writes = Vec::new();
    let mut rest = &elements[..];
    while let Some(&(offset, (first_vector, _), start)) = rest.first() {
        let fits = |&count: &u32| {
            let Some(&(last, (last_vector, _), _)) = rest.get(count as usize - 1) else {
                return false;
            };
            // Elements that fill whole registers are not worth copying just to widen a write.
            let in_place = size < 4
                || rest[..count as usize]
                    .iter()
                    .all(|&(_, (vector, _), _)| vector == first_vector);
            let same_lanes = loader.lanes(first_vector) == loader.lanes(last_vector);
            last == offset + (count - 1) * size
                && offset.is_multiple_of(count * size)
                && in_place
                && same_lanes
        };
        let mut counts = [16, 8, 4, 2]
            .into_iter()
            .filter(|count| count * size <= tile.write_bytes);
        let (taken, left) = rest.split_at(counts.find(fits).unwrap_or(1) as usize);
        writes.push(LdsWrite {
            start,
            elements: taken.iter().map(|&(_, element, _)| element).collect(),
            bytes: size * taken.len() as u32,
            new_vectors: 0..0,
        });
        rest = left;
    }
    writes
}
