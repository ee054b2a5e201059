//! The simulated GPU, which loads, runs and times kernels.

use tensile_core::{DataType, Target};

use crate::isa::Isa;
use crate::{
    CardModel, Fault, Launch, LoadError, LoadedKernel, Memory, Module, Options, Profile, Stats,
    Timing,
};

/// A simulated GPU. Clones are handles to the same device, and any thread may use them.
#[derive(Clone, Debug)]
pub struct Device {
    target: Target,
    compute_units: u32,
    memory: Memory,
}

impl Device {
    /// Creates a device with empty memory. Only the timing model uses `compute_units`.
    ///
    /// A device with an NVIDIA target loads no code, and its peak rate and LDS size are 0.
    pub fn new(target: Target, compute_units: u32) -> Self {
        Device {
            target,
            compute_units,
            memory: Memory::default(),
        }
    }

    /// Returns a device of another target with the same memory.
    pub fn with_target(&self, target: Target) -> Self {
        Device {
            target,
            ..self.clone()
        }
    }

    /// Returns the simulated target.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Returns the number of compute units.
    pub fn compute_units(&self) -> u32 {
        self.compute_units
    }

    /// Returns the largest LDS allocation of a work-group, in bytes.
    pub fn lds_bytes(&self) -> u32 {
        if self.target.processor.is_cuda() {
            return 0;
        }
        Isa::new(self.target).lds_bytes()
    }

    /// Returns the peak multiply-adds per second for an input type, at the published clock.
    pub fn peak(&self, input: DataType) -> f64 {
        if self.target.processor.is_cuda() {
            return 0.0;
        }
        let cycles = CardModel::published(self.target.processor).gigahertz * 1e9;
        crate::timing::peak(Isa::new(self.target), input) * f64::from(self.compute_units) * cycles
    }

    /// Returns the device's global memory.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Loads an ELF code object, or the one for this target from a clang offload bundle.
    pub fn load(&self, image: &[u8]) -> Result<Module, LoadError> {
        Module::load(image, self.target, &self.memory)
    }

    /// Reads the kernel whose descriptor lies at `address` in the device's memory, as the hardware
    /// does. It has no name, and one argument of `argument_bytes`.
    pub fn load_at(&self, address: u64, argument_bytes: u32) -> Result<LoadedKernel, LoadError> {
        LoadedKernel::resident(self.target, &self.memory, address, argument_bytes)
    }

    /// Runs a kernel to its end, or to the first fault.
    pub fn launch(
        &self,
        kernel: &LoadedKernel,
        launch: &Launch<'_>,
        options: &Options,
    ) -> Result<Stats, Fault> {
        crate::run::launch(self, kernel, launch, options)
    }

    /// Models how long a launch would take. Nothing is run or checked, and no tensor is touched.
    ///
    /// Addresses in the arguments need not be allocated. Different tensors should then lie at least
    /// 2^42 bytes apart, so that the model can measure how much memory each spans.
    pub fn time(&self, kernel: &LoadedKernel, launch: &Launch<'_>) -> Result<Timing, Fault> {
        let card = CardModel::of(self.target.processor);
        Ok(self.profile(kernel, launch)?.time(&card))
    }

    /// Traces a launch: the part of [`Device::time`] that does not depend on the card's constants.
    pub fn profile(&self, kernel: &LoadedKernel, launch: &Launch<'_>) -> Result<Profile, Fault> {
        Profile::new(self, kernel, launch)
    }
}
