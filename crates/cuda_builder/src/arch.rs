//! The GPU architectures that PTX can be made for.

/// A compute capability. PTX made for one also runs on every later one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum NvvmArch {
    /// Volta: V100. CUDA 13 no longer supports it.
    Compute70 = 70,
    /// Turing: T4, RTX 20.
    #[default]
    Compute75 = 75,
    /// Ampere: A100.
    Compute80 = 80,
    /// Ampere: A10, RTX 30.
    Compute86 = 86,
    /// Ampere: Jetson Orin.
    Compute87 = 87,
    /// Ada: L4, RTX 40.
    Compute89 = 89,
    /// Hopper: H100, H200.
    Compute90 = 90,
    /// Blackwell: B200.
    Compute100 = 100,
    /// Blackwell: B300.
    Compute103 = 103,
    /// Blackwell: RTX 50.
    Compute120 = 120,
    /// Blackwell: GB10.
    Compute121 = 121,
}

impl NvvmArch {
    /// The capability as a number: 75 for 7.5.
    pub fn capability_value(self) -> u32 {
        self as u32
    }

    /// The name that LLVM and PTX use: `sm_75`.
    pub(crate) fn cpu(self) -> String {
        format!("sm_{}", self.capability_value())
    }

    /// The values of `cfg(target_feature)` that upstream sets: this capability and all before it.
    pub(crate) fn target_features(self) -> impl Iterator<Item = String> {
        let before_blackwell = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90];
        let all = before_blackwell.into_iter().chain([100, 101, 103, 110, 120, 121]);
        all.filter(move |&number| number <= self.capability_value())
            .map(|number| format!("compute_{number}"))
    }
}
