fn main() {
    tensile_build::Builder::new().logic_dir("logic").compile("blas");
}
