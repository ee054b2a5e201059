use tensile_rt::{DataType, Device, ElementTypes, Error, Library, Problem, Tensors, Transpose::No};

mod pages;

static LIBRARY: Library = tensile_rt::include_library!("blas");

fn main() -> Result<(), Error> {
    let device = Device::open("sim:gfx1100")?; // "hip:0" is the first GPU
    let problem = Problem::gemm(ElementTypes::uniform(DataType::F32), No, No, 2, 2, 2);
    let plan = LIBRARY.plan(device.hardware(), &problem)?;

    let bytes = |matrix: [f32; 4]| matrix.map(f32::to_le_bytes).concat();
    let a = device.upload(&bytes([1.0, 2.0, 3.0, 4.0]))?;
    let d = device.allocate(16)?;
    let workspace = device.allocate(plan.workspace_size())?;
    plan.run(&device.default_stream(), &Tensors::new(&d).a(&a).b(&a).workspace(&workspace))?;
    assert_eq!(d.to_vec()?, bytes([7.0, 10.0, 15.0, 22.0]));
    println!("{problem} is right on {device}");
    pages::run(&device)
}
