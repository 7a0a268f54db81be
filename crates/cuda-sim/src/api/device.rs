//! Starting the driver, and listing its devices.

use super::prelude::*;

pub const DEVICE_NAME: &str = "Simulated CUDA device";

impl Call {
    /// The index of a device that exists.
    pub fn device(&self, device: CUdevice) -> Status<usize> {
        let index = usize::try_from(device).ok().filter(|&index| index < self.devices.len());
        index.ok_or(CUDA_ERROR_INVALID_DEVICE)
    }
}

pub fn cuInit(call: &mut Call, flags: c_uint) -> Status {
    valid(flags == 0)?;
    fail_if(call.devices.is_empty(), CUDA_ERROR_NO_DEVICE)?;
    if !std::mem::replace(&mut call.initialised, true) && call.all_checks {
        crate::leaks::warn_at_exit();
    }
    Ok(())
}

pub fn cuDeviceGet(call: &mut Call, device: Out<CUdevice>, ordinal: c_int) -> Status {
    call.device(ordinal)?;
    device.set(ordinal)
}

pub unsafe fn give_text(out: Out<c_char>, room: c_int, text: &str) -> Status {
    valid(room > 0)?;
    // SAFETY: the caller's buffer has `room` bytes.
    unsafe { out.set_text(text, room as usize) };
    Ok(())
}

pub fn pci_bus_id(device: usize) -> String {
    format!("0000:{:02X}:00.0", device + 1)
}

/// The form is `[domain:]bus:device[.function]`, in hexadecimal.
pub fn cuDeviceGetByPCIBusId(call: &mut Call, device: Out<CUdevice>, id: &CStr) -> Status {
    let id = id.to_string_lossy();
    let numbers = |text: &str| -> Status<Vec<_>> {
        let number = |part| c_int::from_str_radix(part, 16).or(Err(CUDA_ERROR_INVALID_VALUE));
        text.split(':').map(number).collect()
    };
    match numbers(id.strip_suffix(".0").unwrap_or(&id))?[..] {
        [0, bus, 0] | [bus, 0] if bus > 0 => cuDeviceGet(call, device, bus - 1),
        _ => Err(CUDA_ERROR_INVALID_DEVICE),
    }
}

/// The simulator has none of the driver's private tables. NVRTC and others ask for one and do
/// without, so only the CUDA runtime, which cannot, is told why.
pub fn cuGetExportTable(_: &mut Call, _: *mut *const c_void, id: &CUuuid) -> Status {
    const RUNTIME: u128 = 0x6bd5fb6c_5bf4_e74a_8987_d93912fd9df9;
    if id.bytes.map(|byte| byte as u8) == RUNTIME.to_be_bytes() {
        refuse("`cuGetExportTable`, which the CUDA runtime and NVIDIA's libraries need,");
    }
    Err(CUDA_ERROR_NOT_SUPPORTED)
}

pub fn cuDeviceGetUuid(call: &mut Call, uuid: Out<CUuuid>, device: CUdevice) -> Status {
    let mut bytes = *b"cuda-sim device0";
    bytes[15] += call.device(device)? as u8;
    uuid.set(CUuuid { bytes: bytes.map(|byte| byte as c_char) })
}
