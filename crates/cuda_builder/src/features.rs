//! The kernel crate's cargo features: the part of upstream's `build_args` that can be honoured.

use crate::error::{CudaBuilderError, Result};

#[derive(Debug, PartialEq)]
pub(crate) struct Features {
    pub default: bool,
    pub names: Vec<String>,
}

impl Features {
    /// Reads cargo's own flags. Any other argument is an error.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let mut features = Self { default: true, names: Vec::new() };
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let list = match argument {
                "--no-default-features" => {
                    features.default = false;
                    continue;
                }
                "--features" | "-F" => arguments.next(),
                _ => argument.strip_prefix("--features="),
            };
            let Some(list) = list else {
                return Err(CudaBuilderError::Unsupported(format!(
                    "`build_args` cannot honour `{argument}`: it takes `--features LIST` and `--no-default-features`"
                )));
            };
            let names = list.split([',', ' ']).filter(|name| !name.is_empty());
            features.names.extend(names.map(str::to_owned));
        }
        Ok(features)
    }
}
