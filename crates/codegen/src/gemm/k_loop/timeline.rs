//! Schedules an iteration's memory accesses between its products.
//!
//! An iteration multiplies the K tile that is in LDS while the next one is written there. One
//! barrier *publishes* the writes, so late that only the last products remain to hide the next
//! iteration's first reads. With a single buffer, an earlier barrier *releases* the buffer for
//! writing.

use crate::gemm::input::{Fragments, LdsWriter};
use crate::gemm::multiply::Products;
use crate::gemm::plan::KernelPlan;

/// The approximate load bandwidth of a compute unit.
const CACHE_BYTES_PER_CYCLE: u32 = 32;
/// The approximate number of instructions that round one register.
const ROUNDING_COST: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub enum LoopEvent {
    /// Points an input's loads at the cursor's K tile.
    Seek { input: usize },
    /// Advances the cursor.
    Advance,
    /// Loads a vector from global memory.
    Load { input: usize, vector: usize },
    /// Rounds one register of a load.
    Round {
        input: usize,
        vector: usize,
        word: u32,
    },
    /// Gathers the data of an LDS write.
    Gather { input: usize, index: usize },
    /// Writes gathered data to LDS.
    Write { input: usize, index: usize },
    /// Reads fragments from LDS.
    Read {
        input: usize,
        step: u32,
        index: usize,
    },
    /// The barrier before the writes to a single LDS buffer.
    Release,
    /// The barrier after the writes.
    Publish,
}

/// Which K tile an iteration loads for LDS. An input that bypasses LDS always loads the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loads {
    /// The K tile that the iteration then writes to LDS.
    Next,
    /// The K tile after that, into each register as soon as its LDS write has freed it.
    AfterNext,
    /// No K tile follows the one that the iteration writes.
    None,
}

/// Events, each with the index of the product that it precedes.
type Timed = Vec<(u32, LoopEvent)>;

pub struct Timeline<'a> {
    plan: &'a KernelPlan<'a>,
    fragments: Vec<&'a Fragments>,
    products: Products,
    events: Timed,
}

/// Returns the `index`th of `count` positions spread evenly over `start..=end`.
fn spread(start: u32, end: u32, index: usize, count: usize) -> u32 {
    start + (u64::from(end - start) * index as u64 / count as u64) as u32
}

impl<'a> Timeline<'a> {
    /// Schedules an iteration that only multiplies: the LDS reads of every step but the first.
    pub fn new(plan: &'a KernelPlan, fragments: Vec<&'a Fragments>) -> Self {
        let mut timeline = Timeline {
            plan,
            fragments,
            products: Products::of(plan),
            events: Vec::new(),
        };
        let (per_step, buffers) = (timeline.products.per_step, plan.fragment_buffers);
        for step in 1..plan.k_layout.steps {
            let reads = first_use_order(&timeline.fragments);
            let (start, end) = ((step - 1) * per_step / 2, step * per_step / 2);
            for (order, &(input, index)) in reads.iter().enumerate() {
                let at = match step.checked_sub(buffers) {
                    Some(previous) => timeline.freed(input, index, previous),
                    None => spread(start, end, order, reads.len()),
                };
                let read = LoopEvent::Read { input, step, index };
                timeline.events.push((at, read));
            }
        }
        for (input, vector, step) in timeline.direct_loads() {
            let rounds = timeline.rounds(input, vector);
            timeline
                .events
                .extend(rounds.map(|event| (step * per_step, event)));
        }
        timeline
    }

    /// Adds the loads, writes and barriers that bring in the next K tile.
    pub fn with_prefetch(mut self, writers: &[Option<&LdsWriter>], loads: Loads) -> Self {
        let (release, publish) = self.barriers();
        let start = match loads {
            Loads::Next => publish - publish / 4,
            _ => publish / 4,
        };
        let (writes, freed) = self.writes(writers, loads, release.unwrap_or(0).max(start), publish);
        let per_step = self.products.per_step;
        let direct = self.direct_loads().into_iter();
        let mut fetches: Vec<_> = direct
            .map(|(input, vector, step)| ((step + 1) * per_step, LoopEvent::Load { input, vector }))
            .collect();
        match loads {
            Loads::Next => {
                let early =
                    |(order, &(_, load))| (spread(0, publish / 4, order, freed.len()), load);
                fetches.extend(freed.iter().enumerate().map(early));
            }
            Loads::AfterNext => fetches.extend(self.paced(freed)),
            Loads::None => {}
        }
        let copies = if loads == Loads::AfterNext {
            self.copies(publish)
        } else {
            Vec::new()
        };
        let first_load = fetches.iter().chain(&copies).map(|&(at, _)| at).min();
        self.seek(loads, first_load.unwrap_or(0));
        self.events
            .extend(release.map(|at| (at, LoopEvent::Release)));
        match loads {
            Loads::Next => self.events.extend(fetches.into_iter().chain(writes)),
            _ => self.events.extend(writes.into_iter().chain(fetches)),
        }
        self.events.push((publish, LoopEvent::Publish));
        self.read_next_k_tile(publish);
        self.events.extend(copies);
        self
    }

    /// Returns the loads straight to LDS. They fill the buffer that the publishing barrier frees.
    fn copies(&self, publish: u32) -> Timed {
        let copied = self
            .plan
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_copied);
        let loads = copied.flat_map(|(input, it)| {
            (0..it.loads.vectors.len())
                .map(move |vector| (publish, LoopEvent::Load { input, vector }))
        });
        self.paced(loads.collect())
    }

    /// Spaces loads out to the cache's bandwidth. A burst would stall the products.
    fn paced(&self, mut loads: Timed) -> Timed {
        let (inputs, threads) = (&self.plan.inputs, self.plan.threads);
        let cycles = self.plan.product_cycles();
        let (first, count) = (loads.first().map_or(0, |&(at, _)| at), loads.len());
        let mut cache_is_free = 0;
        for (order, (at, event)) in loads.iter_mut().enumerate() {
            let latest = spread(first, self.products.per_iteration, order, count);
            *at = (cache_is_free / cycles).min(latest).max(*at);
            if let LoopEvent::Load { input, .. } = *event {
                let bytes = threads * inputs[input].load_bytes();
                cache_is_free = cache_is_free.max(*at * cycles) + bytes / CACHE_BYTES_PER_CYCLE;
            }
        }
        loads
    }

    /// Schedules the pointer updates up to the product `first_load`. The cursor starts at the next
    /// K tile.
    fn seek(&mut self, loads: Loads, first_load: u32) {
        let plan = self.plan;
        let seeks = |direct: bool| {
            let inputs =
                (0..plan.inputs.len()).filter(move |&input| plan.inputs[input].direct == direct);
            inputs.map(|input| LoopEvent::Seek { input })
        };
        let mut events: Vec<LoopEvent> = seeks(true).collect();
        match loads {
            Loads::Next => events.extend(seeks(false).chain([LoopEvent::Advance])),
            Loads::AfterNext => events.extend([LoopEvent::Advance].into_iter().chain(seeks(false))),
            Loads::None => {}
        }
        self.events
            .extend((1..).map(|at: u32| at.min(first_load)).zip(events));
    }

    /// Spreads the LDS writes over `start..end` by their issue cost. Also returns each load, with
    /// the product by which its registers are free.
    fn writes(
        &self,
        writers: &[Option<&LdsWriter>],
        loads: Loads,
        start: u32,
        end: u32,
    ) -> (Timed, Timed) {
        let (mut writes, mut freed, mut cost) = (Vec::new(), Vec::new(), 0);
        for (input, writer) in (0..writers.len()).filter_map(|input| Some((input, writers[input]?)))
        {
            // Gathering all that shares its loads at once frees their registers soonest.
            let is_eager =
                loads == Loads::AfterNext && writer.transposes && !self.plan.saves_registers;
            let indices: Vec<usize> = (0..writer.count()).collect();
            let mut done = Vec::new();
            for together in
                indices.chunk_by(|_, &next| is_eager && writer.new_loads(next).is_empty())
            {
                for &index in together {
                    let loaded = writer.new_loads(index);
                    for event in loaded.flat_map(|vector| self.rounds(input, vector)) {
                        writes.push((cost, event));
                        cost += ROUNDING_COST;
                    }
                    writes.push((cost, LoopEvent::Gather { input, index }));
                    done.extend(is_eager.then_some(cost));
                    cost += u32::from(writer.transposes) * writer.words(index);
                    cost += u32::from(self.plan.inputs[input].is_converted)
                        * writer.words(index)
                        * ROUNDING_COST;
                }
                for &index in together {
                    writes.push((cost, LoopEvent::Write { input, index }));
                    done.extend((!is_eager).then_some(cost));
                    cost += 1 + writer.words(index);
                }
            }
            let last_uses = writer.last_uses().into_iter().enumerate();
            freed.extend(
                last_uses.map(|(vector, last)| (done[last], LoopEvent::Load { input, vector })),
            );
        }
        for (at, _) in writes.iter_mut().chain(&mut freed) {
            *at = spread(start, end, *at as usize, cost as usize);
        }
        (writes, freed)
    }

    /// Schedules the reads of the next iteration's first step.
    fn read_next_k_tile(&mut self, publish: u32) {
        let buffers = self.plan.fragment_buffers;
        let last_in_first_buffer = (self.plan.k_layout.steps - 1) / buffers * buffers;
        let (reads, step) = (first_use_order(&self.fragments), 0);
        let end = publish + (self.products.per_iteration - publish) / 2;
        for (order, &(input, index)) in reads.iter().enumerate() {
            let freed = self.freed(input, index, last_in_first_buffer);
            let at = spread(publish, end, order, reads.len()).max(freed);
            self.events
                .push((at, LoopEvent::Read { input, step, index }));
        }
    }

    /// Returns the events in order. Events at one position keep the order in which they were added.
    pub fn events(mut self) -> Timed {
        self.events.sort_by_key(|&(at, _)| at);
        self.events
    }

    /// Returns the positions of the releasing barrier, if there is one, and of the publishing
    /// barrier.
    fn barriers(&self) -> (Option<u32>, u32) {
        let (per_step, per_iteration) = (self.products.per_step, self.products.per_iteration);
        let reads = self
            .events
            .iter()
            .filter(|(_, event)| matches!(event, LoopEvent::Read { .. }));
        let last_read = reads.map(|&(at, _)| at).max().unwrap_or(0);
        let cover = if self.plan.fragment_buffers > 1 {
            per_step
        } else {
            per_step / 2
        };
        let publish = last_read.max(per_iteration - cover);
        if self.plan.lds.second_buffer.is_some() {
            return (None, publish);
        }
        let release = per_iteration.min(last_read + per_step / 4);
        (
            Some(release),
            publish.max(spread(release, per_iteration, 2, 3)),
        )
    }

    /// Returns the product after the last one of `step` that needs a read's registers.
    fn freed(&self, input: usize, index: usize, step: u32) -> u32 {
        let (rows, columns) = (self.products.rows, self.products.columns);
        let read = &self.fragments[input].reads[index];
        let axis = self.fragments[input].axis;
        let taken = self.plan.mac.fragments_per_product()[axis];
        let end = read.fragments.end.div_ceil(taken);
        let within = match axis {
            0 => (columns - 1) * rows + end,
            _ => end * rows,
        };
        step * self.products.per_step + read.last_product * rows * columns + within
    }

    /// Returns the events that round a load, if the problem type asks for rounding.
    fn rounds(&self, input: usize, vector: usize) -> impl Iterator<Item = LoopEvent> + use<> {
        let rounding = self.plan.mac.input_rounding(self.plan.solution);
        let is_rounded = rounding.is_some() || self.plan.inputs[input].has_packed_rows();
        let words = u32::from(is_rounded) * self.plan.inputs[input].load_words();
        (0..words).map(move |word| LoopEvent::Round {
            input,
            vector,
            word,
        })
    }

    /// Returns the loads of inputs that bypass LDS, each with its step.
    fn direct_loads(&self) -> Vec<(usize, usize, u32)> {
        let mut loads = Vec::new();
        for (i, input) in self.plan.inputs.iter().enumerate() {
            if input.direct {
                let starts = input.loads.vectors.iter().enumerate();
                let step = input.k_layout.step;
                loads.extend(starts.map(|(vector, start)| (i, vector, start.k / step)));
            }
        }
        loads
    }
}

/// Returns all inputs' reads of one step, in the order in which the products need them.
pub fn first_use_order(fragments: &[&Fragments]) -> Vec<(usize, usize)> {
    let of_input =
        |input: usize| (0..fragments[input].reads.len()).map(move |index| (input, index));
    let mut reads: Vec<_> = (0..fragments.len()).rev().flat_map(of_input).collect();
    reads.sort_by_key(|&(input, index)| {
        let read = &fragments[input].reads[index];
        let column = if fragments[input].axis == 1 {
            read.fragments.start
        } else {
            0
        };
        (read.last_product, column)
    });
    reads
}
