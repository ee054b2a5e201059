//! Wraps machine code in a code object, and runs it on one buffer.

use serde_json::json;
use tensile_core::Target;
use tensile_sim::{Device, Fault, Launch, Options, Stats};

/// Where the descriptor and the code lie, in the file and in memory.
const DESCRIPTOR: usize = 0x400;
pub const CODE: usize = 0x500;
/// The address of a `.bss` section of 256 bytes.
const BSS: u32 = 0x1000;

/// A kernel with the address of its one pointer argument in `s[0:1]` and the work-group's id in `s2`.
#[derive(Clone)]
pub struct TestKernel {
    pub target: Target,
    /// Each line holds the words of an instruction in hex, then its assembly.
    listing: String,
    pub lds_bytes: u32,
    /// The descriptor's count of vector registers, in its own units.
    pub register_blocks: u32,
    pub lanes: u32,
    pub items: u32,
    pub groups: u32,
    /// The buffer's initial contents. Its remaining words are uninitialised.
    pub input: Vec<u32>,
    pub words: usize,
    pub options: Options,
    /// The source language that the metadata names, as clang's and AMD's does.
    pub language: Option<&'static str>,
    pub is_wgp_mode: bool,
}

impl TestKernel {
    pub fn new(target: &str, listing: &str) -> Self {
        TestKernel {
            target: target.parse().unwrap(),
            listing: listing.to_owned(),
            lds_bytes: 512,
            register_blocks: 7,
            lanes: 64,
            items: 64,
            groups: 1,
            input: (0..128).collect(),
            words: 128,
            options: Options::default(),
            language: None,
            is_wgp_mode: false,
        }
    }

    /// Returns a copy with `new` in place of the first line that contains `old`.
    pub fn with(&self, old: &str, new: &str) -> Self {
        let line = self
            .listing
            .lines()
            .find(|line| line.contains(old))
            .unwrap();
        TestKernel {
            listing: self.listing.replacen(line, new, 1),
            ..self.clone()
        }
    }

    pub fn without(&self, old: &str) -> Self {
        self.with(old, "")
    }

    pub fn code(&self) -> Vec<u8> {
        let words = self.listing.lines().flat_map(|line| {
            line.split_whitespace()
                .map_while(|word| u32::from_str_radix(word, 16).ok())
        });
        words.flat_map(u32::to_le_bytes).collect()
    }

    pub fn code_object(&self) -> Vec<u8> {
        let metadata = rmp_serde::to_vec(&json!({"amdhsa.kernels": [{
            ".name": "k", ".symbol": "k.kd", ".kernarg_segment_size": 8, ".max_flat_workgroup_size": 256,
            ".group_segment_fixed_size": self.lds_bytes, ".language": self.language,
            ".args": [{".offset": 0, ".size": 8, ".value_kind": "global_buffer"}],
        }]}))
        .unwrap();
        let mut file = [vec![0; CODE], self.code()].concat();
        let (size, descriptor) = (file.len() as u32, DESCRIPTOR as u32);
        let note = 20 + metadata.len().next_multiple_of(4) as u32;
        let machine = self.target.processor.elf_machine().into();
        let registers =
            self.register_blocks | 3 << 6 | 0xf << 16 | u32::from(self.is_wgp_mode) << 29;
        for (offset, words) in [
            // The ELF header, a loaded segment and the note's.
            (
                0,
                &[
                    0x464c_457f,
                    0x4001_0102,
                    3,
                    0,
                    0xe0_0003,
                    1,
                    0,
                    0,
                    0x40,
                    0,
                    0x100,
                    0,
                    machine,
                    0x38_0040,
                    0x40_0002,
                    0x2_0004,
                ][..],
            ),
            (0x40, &[1, 5, 0, 0, 0, 0, 0, 0, size, 0, size, 0, 0x100]),
            (0x78, &[4, 4, 0x220, 0, 0x220, 0, 0, 0, note, 0, note, 0, 4]),
            // The sections of symbols, of their names and of zeros, and the one symbol.
            (
                0x140,
                &[0, 11, 2, 0, 0x3c0, 0, 0x3c0, 0, 48, 0, 2, 1, 8, 0, 24],
            ),
            (0x180, &[0, 3, 2, 0, 0x200, 0, 0x200, 0, 12]),
            (0x1c0, &[0, 8, 3, 0, BSS, 0, size, 0, 256]),
            (0x3d8, &[4, 0x1_0011, descriptor, 0, 64]),
            (0x204, &[u32::from_le_bytes(*b"k.kd")]),
            (
                0x220,
                &[
                    7,
                    metadata.len() as u32,
                    32,
                    u32::from_le_bytes(*b"AMDG"),
                    u32::from_le_bytes(*b"PU\0\0"),
                ],
            ),
            (
                DESCRIPTOR,
                &[
                    self.lds_bytes,
                    0,
                    8,
                    0,
                    0x100,
                    0,
                    0,
                    0,
                    0,
                    0,
                    0,
                    63,
                    registers,
                    2 << 1 | 1 << 7,
                    1 << 3 | u32::from(self.lanes == 32) << 10,
                ],
            ),
        ] {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            file[offset..]
                .iter_mut()
                .zip(bytes)
                .for_each(|(place, byte)| *place = byte);
        }
        file[0x234..][..metadata.len()].copy_from_slice(&metadata);
        file
    }

    /// Runs the kernel, and returns the buffer's final contents.
    pub fn run(&self) -> Result<(Vec<u32>, Stats), Fault> {
        let device = Device::new(self.target, 1);
        let module = device.load(&self.code_object()).unwrap();
        let kernel = module.kernel("k").unwrap();
        let mut bytes = vec![0; 4 * self.words];
        let address = device.memory().allocate(bytes.len() as u64).unwrap();
        let input: Vec<_> = self
            .input
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        device.memory().write(address, &input).unwrap();
        let arguments = address.to_le_bytes();
        let launch = Launch::new(
            [self.groups * self.items, 1, 1],
            [self.items, 1, 1],
            &arguments,
        );
        let stats = device.launch(&kernel, &launch, &self.options)?;
        device.memory().read(address, &mut bytes).unwrap();
        let words = bytes.as_chunks::<4>().0.iter().copied();
        Ok((words.map(u32::from_le_bytes).collect(), stats))
    }

    #[track_caller]
    pub fn output(&self) -> Vec<u32> {
        self.run().unwrap().0
    }

    /// Asserts the kind of the fault, and the start of the faulting instruction's text.
    #[track_caller]
    pub fn assert_fault(&self, kind: tensile_sim::FaultKind, instruction: &str) {
        let fault = self.run().expect_err("the kernel passed");
        assert!(
            fault.kind == kind && fault.instruction.starts_with(instruction),
            "{fault}"
        );
    }
}

/// Returns a kernel that runs `body` with the buffer's address in `s[4:5]`, the lane's byte offset in
/// `v1` and its word in `v2`, and then stores `v2` there. The encodings are those of gfx9.
pub fn on_each_word(target: &str, body: &str) -> TestKernel {
    let start = "
        c0060100 00000000  s_load_dwordx2 s[4:5], s[0:1], 0
        24020082           v_lshlrev_b32 v1, 2, v0
        bf8cc07f           s_waitcnt lgkmcnt(0)
        dc508000 02040001  global_load_dword v2, v1, s[4:5]
        bf8c0f70           s_waitcnt vmcnt(0)";
    let end = "
        dc708000 00040201  global_store_dword v1, v2, s[4:5]
        bf810000           s_endpgm";
    TestKernel::new(target, &[start, body, end].join("\n"))
}
