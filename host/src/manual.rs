//! Makes doctests of the Rust in the manual. `first-kernel.md` belongs to a new project, so
//! `cargo xtask rehearse first-kernel` runs that one.

macro_rules! pages {
    ($($name:ident $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md",
    cuda_cpp "docs/cuda-cpp.md",
    kernels "docs/kernels.md",
    lifecycle "docs/lifecycle.md",
    streams "docs/streams.md",
}
