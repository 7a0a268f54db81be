//! A simulated CUDA device behind the driver API.

/// Makes `all` the default of `CUDA_SIM_CHECKS`.
pub fn prefer_all_checks() {}

/// Reports a bad value of a `CUDA_SIM_*` variable.
pub fn check_settings() -> Result<(), String> {
    Ok(())
}

/// The driver's functions.
#[allow(non_snake_case, missing_docs, clippy::missing_safety_doc)]
pub mod entry {
    use driver_api::types::*;
    macro_rules! refuse {
        ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
            pub unsafe extern "C" fn $name($(_: $type),*) -> u32 {
                eprintln!("error: `{}` is unsupported by the simulator", stringify!($name));
                driver_api::codes::CUDA_ERROR_NOT_SUPPORTED
            }
        )*};
    }
    driver_api::entry_points!(refuse);
}
