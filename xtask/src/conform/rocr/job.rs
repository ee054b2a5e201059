//! The product that both runtimes compute, as files in a folder.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tensile_build::folder::IndexLayout;
use tensile_build::{Backend, Builder};
use tensile_core::Processor;
use tensile_rt::{
    DataType, Device, ElementTypes, Hardware, Library, Plan, Pointers, Problem, Tensors, Transpose,
};

use crate::support::{data, floats};

const SIZES: [usize; 3] = [150, 70, 40];

/// Addresses that no other argument looks like.
const PLACEHOLDERS: [u64; 3] = [0x7a7a_0000_0000, 0x7b7b_0000_0000, 0x7d7d_0000_0000];

fn plan(folder: &Path, hardware: &Hardware) -> Result<Plan> {
    let [m, n, k] = SIZES.map(|size| size as u64);
    let types = ElementTypes::uniform(DataType::F32);
    let problem = Problem::gemm(types, Transpose::Yes, Transpose::No, m, n, k).workspace_limit(0);
    Ok(Library::open(folder.join("library"))?.plan(hardware, &problem)?)
}

pub struct DriverJob {
    /// The arguments of `job.c`.
    pub arguments: Vec<String>,
    /// The bytes that the file `product` must get.
    pub product: Vec<u8>,
}

impl DriverJob {
    /// Writes the library, the operands, and what `job.c` needs to launch the kernel.
    pub fn write(folder: &Path, processor: Processor, rng: &mut fastrand::Rng) -> Result<Self> {
        let mut builder = Builder::new();
        builder.target(processor.name()).backend(Backend::Builtin);
        builder.only_types(ElementTypes::uniform(DataType::F32));
        builder
            .only_transposes(true, false)
            .cache_dir(data::folder()?.join("rocr-cache"));
        let options = tensile_build::folder::FolderOptions {
            layout: IndexLayout::Lazy,
            default_kernels: true,
            is_for_runtime: true,
            ..Default::default()
        };
        builder.create_library(folder, &options, &|_| {})?;
        let [a, b, d] = PLACEHOLDERS;
        let mut launches = Vec::new();
        plan(folder, &tensile_rt::Target::from(processor).into())?.for_each_launch(
            &Pointers::new(a, b, d, d),
            |x| {
                launches.push((
                    format!("{}.kd", x.kernel),
                    [x.grid, x.block],
                    x.arguments.to_vec(),
                ));
            },
        );
        ensure!(
            launches.len() == 1,
            "the plan has {} launches",
            launches.len()
        );
        let (symbol, shape, packed) = launches.remove(0);
        let files = fs::read_dir(folder.join("library"))?.map(|entry| fs::read(entry?.path()));
        let has_kernel = |file: &Vec<u8>| {
            file.starts_with(b"\x7fELF")
                && file.windows(symbol.len()).any(|x| x == symbol.as_bytes())
        };
        let code = files
            .flatten()
            .find(has_kernel)
            .context("no code object has the kernel")?;
        fs::write(folder.join("code"), code)?;
        fs::write(folder.join("arguments"), &packed)?;

        let mut arguments = vec![symbol];
        arguments.extend(shape.as_flattened().iter().map(u32::to_string));
        for (offset, word) in (0..).step_by(8).zip(packed.as_chunks().0) {
            let tensor = PLACEHOLDERS.iter().position(|x| x.to_le_bytes() == *word);
            arguments.extend(
                tensor
                    .into_iter()
                    .flat_map(|x| [offset, x])
                    .map(|x| x.to_string()),
            );
        }
        let [m, n, k] = SIZES;
        let [a, b] =
            [m, n].map(|rows| Vec::from_iter((0..rows * k).map(|_| f32::from(rng.i8(-9..=9)))));
        let dot = |x: &[f32], y: &[f32]| x.iter().zip(y).fold(0.0, |sum, (x, y)| sum + x * y);
        let product = Vec::from_iter(
            b.chunks(k)
                .flat_map(|y| a.chunks(k).map(move |x| dot(x, y))),
        );
        for (name, values) in [("a", &a), ("b", &b), ("d", &vec![f32::NAN; m * n])] {
            fs::write(folder.join(name), floats::to_bytes(values))?;
        }
        let product = floats::to_bytes(&product);
        Ok(DriverJob { arguments, product })
    }
}

/// Does on `kfd:0` what `job.c` does.
pub fn run_on_kfd(folder: &Path) -> Result<()> {
    let device = Device::open("kfd:0")?;
    println!("{}", device.hardware().target);
    let upload = |name| anyhow::Ok(device.upload(&fs::read(folder.join(name))?)?);
    let (a, b, d) = (upload("a")?, upload("b")?, upload("d")?);
    let tensors = Tensors::new(&d).a(&a).b(&b).c(&d);
    plan(folder, device.hardware())?.run(&device.default_stream(), &tensors)?;
    Ok(fs::write(folder.join("product"), d.to_vec()?)?)
}
