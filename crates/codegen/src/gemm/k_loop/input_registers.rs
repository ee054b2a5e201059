//! Holds one input's registers, from its global loads to its fragments.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::emit::{KernelBuilder, RegPlace};
use crate::gemm::Context;
use crate::gemm::input::{
    Conversion, Fragments, LdsAddress, LdsCopier, LdsWriter, Loader, Staging,
};
use crate::gemm::plan::LdsDirection;
use crate::gemm::tile::Tile;
use crate::isa::Reg;

pub struct InputRegisters<'a> {
    pub loader: Loader<'a>,
    pub staging: Staging<'a>,
    pub fragments: Fragments,
    pub lds: Option<ThroughLds<'a>>,
}

pub struct ThroughLds<'a> {
    pub writer: LdsWriter<'a>,
    /// It takes over from the writer after the first K tile.
    pub copier: Option<LdsCopier>,
    /// The data of the next writes.
    pub gathered: RefCell<VecDeque<RegPlace>>,
    pub read_address: LdsAddress<'a>,
}

impl ThroughLds<'_> {
    /// Moves the writes to the other LDS buffer.
    pub fn advance_writes(&self, b: &mut KernelBuilder, bytes: Reg) {
        match &self.copier {
            Some(copier) => copier.advance(b, bytes),
            None => self.writer.address.advance(b, bytes),
        }
    }
}

impl<'a> InputRegisters<'a> {
    /// Issues one load of a K tile after the first.
    pub fn load(&self, b: &mut KernelBuilder, vector: usize) {
        match self.lds.as_ref().and_then(|lds| lds.copier.as_ref()) {
            Some(copier) => copier.copy(b, &self.loader, vector),
            None => self.loader.load(b, &self.staging, vector),
        }
    }

    pub fn new(
        b: &mut KernelBuilder,
        context: &Context<'a>,
        tile: &Tile,
        input: usize,
        (loader, staging): (Loader<'a>, Staging<'a>),
    ) -> Self {
        let plan = context.plan;
        let conversion = Conversion::new(b, context, tile, input);
        let Some(tile) = &plan.lds.tiles[input] else {
            return InputRegisters {
                fragments: Fragments::from_staging(plan, input, &staging),
                loader,
                staging,
                lds: None,
            };
        };
        let writer = LdsWriter::new(b, tile, &loader, &staging, conversion, plan.saves_registers);
        let first = tile.first_read.each_ref().map(|first| first.emit(b));
        let lds = ThroughLds {
            writer,
            copier: loader
                .input
                .is_copied
                .then(|| LdsCopier::new(b, tile, &loader)),
            gathered: RefCell::default(),
            read_address: LdsAddress::new(b, tile, LdsDirection::Read, first, plan.saves_registers),
        };
        InputRegisters {
            fragments: Fragments::from_lds(b, plan, input, tile),
            loader,
            staging,
            lds: Some(lds),
        }
    }
}
