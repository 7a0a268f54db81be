//! Reads a module's image as the driver's PTX compiler would, and writes its logs.

use std::borrow::Cow;
use std::ffi::CStr;

use driver_api::codes::*;
use driver_api::types::*;

use crate::args::{Out, Status, array, valid};
use crate::fatbin;
use crate::finding::print;
use crate::settings::Settings;

/// Why an image was not loaded: the driver's code, and the log.
pub(crate) type Rejection = (u32, String);

/// The options of a load. Only the logs and the time change anything.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Each log's buffer, and the address of the value that holds its size.
    info: [usize; 2],
    errors: [usize; 2],
    time: usize,
}

impl Options {
    pub const NONE: Self = Self { info: [0; 2], errors: [0; 2], time: 0 };

    /// # Safety
    /// Both arrays have `count` entries. They and the buffers that they name outlive the result.
    pub unsafe fn read(
        count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    ) -> Status<Self> {
        let mut found = Self::NONE;
        valid(count == 0 || !values.is_null())?;
        // SAFETY: the caller's promise.
        unsafe {
            for (index, option) in array(options, count as usize)?.iter().enumerate() {
                let value = values.add(index);
                match option {
                    2 => found.time = value as usize,
                    3 => found.info[0] = *value as usize,
                    4 => found.info[1] = value as usize,
                    5 => found.errors[0] = *value as usize,
                    6 => found.errors[1] = value as usize,
                    _ => valid((0..=40).contains(option))?,
                }
            }
        }
        Ok(found)
    }

    /// Fills in the logs, and gives the outcome as a driver code.
    pub fn report<T>(self, outcome: Result<T, Rejection>) -> Status<T> {
        let log = outcome.as_ref().err().map_or("", |(_, log)| log);
        // SAFETY: `read`'s promise.
        let logged = unsafe {
            if let Some(time) = (self.time as *mut f32).as_mut() {
                *time = 0.0;
            }
            write_log(self.info, "");
            write_log(self.errors, log)
        };
        outcome.map_err(|(code, log)| {
            if code == CUDA_ERROR_NOT_SUPPORTED && !logged {
                print(format_args!("error: cannot load the module: {log}"));
            }
            code
        })
    }
}

/// Returns whether there is such a log.
unsafe fn write_log([buffer, size]: [usize; 2], text: &str) -> bool {
    // SAFETY: the size's value is an `unsigned int` held in a pointer, and is the buffer's size.
    unsafe {
        let buffer: Status<Out<c_char>> = crate::args::FromRaw::from_raw(buffer as *mut c_char);
        let (Ok(buffer), Some(size)) = (buffer, (size as *mut usize).as_mut()) else {
            return false;
        };
        *size = buffer.set_text(text, *size as c_uint as usize);
    }
    true
}

/// The bytes of an image in memory: a whole fatbin, or else up to the first NUL.
///
/// # Safety
/// `image` is null, PTX that ends in a NUL, a fatbin or its wrapper, or a cubin, which has a NUL in
/// its header.
pub(crate) unsafe fn image_at<'a>(image: *const c_void) -> Status<&'a [u8]> {
    valid(!image.is_null())?;
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(image.cast()).to_bytes();
        if text.starts_with(fatbin::WRAPPER_MAGIC) {
            image_at(image.byte_add(8).cast::<*const c_void>().read_unaligned())
        } else if text.starts_with(fatbin::MAGIC) {
            let size = fatbin::size(array(image.cast(), fatbin::HEADER_BYTES)?);
            let size = size.filter(|&size| isize::try_from(size).is_ok());
            array(image.cast(), size.ok_or(CUDA_ERROR_INVALID_IMAGE)?)
        } else {
            Ok(text)
        }
    }
}

pub(crate) fn image_in_file(path: &CStr) -> Status<Vec<u8>> {
    use std::io::Read;
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path.to_bytes());
    #[cfg(not(unix))]
    let path = path.to_string_lossy().into_owned();
    // One byte past the limit is enough for the parser to refuse it.
    let (mut image, most) = (Vec::new(), ptx::limits::TEXT_BYTES as u64 + 1);
    let read = std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut image));
    read.map(|_| image).or(Err(CUDA_ERROR_FILE_NOT_FOUND))
}

pub(crate) fn parse(image: &[u8], settings: &Settings) -> Result<ptx::Module, Rejection> {
    if image.starts_with(b"\x7fELF") {
        let log = "a cubin is unsupported by the simulator, which runs PTX";
        Err((CUDA_ERROR_NOT_SUPPORTED, log.into()))
    } else if image.starts_with(fatbin::MAGIC) {
        parse_fatbin(image, settings)
    } else {
        parse_text(image, settings)
    }
}

/// Takes the PTX for the latest architecture that the device can run, as the driver does.
fn parse_fatbin(image: &[u8], settings: &Settings) -> Result<ptx::Module, Rejection> {
    let damaged = || (CUDA_ERROR_INVALID_IMAGE, "the fatbin is damaged or too large".into());
    let (entries, device) = (fatbin::entries(image).ok_or_else(damaged)?, settings.arch.number);
    if entries.is_empty() {
        let log = "a fatbin with no PTX is unsupported by the simulator; \
                   add some with nvcc's `-gencode arch=compute_75,code=compute_75`";
        return Err((CUDA_ERROR_NOT_SUPPORTED, log.into()));
    }
    for entry in entries.iter().filter(|entry| entry.arch <= device as usize) {
        let text = entry.text().ok_or_else(damaged)?;
        // Only the text tells `sm_90a`, which runs on nothing later, from `sm_90`.
        let outline = ptx::outline(&up_to_nul(&text));
        if outline.map_or(true, |outline| runs_on(&outline.target, device)) {
            return parse_text(&text, settings);
        }
    }
    let log = format!("none of the fatbin's PTX can run on this device, which is sm_{device}");
    Err((CUDA_ERROR_NO_BINARY_FOR_GPU, log))
}

fn up_to_nul(image: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(image.split(|&byte| byte == 0).next().unwrap_or(image))
}

fn runs_on(target: &str, device: u32) -> bool {
    let name = target.trim_start_matches("sm_").trim_start_matches("compute_");
    let (number, suffix) =
        name.split_at(name.find(|c: char| !c.is_ascii_digit()).unwrap_or(name.len()));
    number.parse().is_ok_and(|number: u32| match suffix {
        "a" => number == device,
        "f" => number <= device && number / 10 == device / 10,
        _ => number <= device,
    })
}

fn parse_text(image: &[u8], settings: &Settings) -> Result<ptx::Module, Rejection> {
    let text = up_to_nul(image);
    if text.is_empty() || (text.contains('\u{fffd}') && !text.contains(".version")) {
        return Err((CUDA_ERROR_INVALID_IMAGE, "the image is not PTX".into()));
    }
    settings.jit_error.map_or(Ok(()), |code| Err((code, String::new())))?;
    let parsed = ptx::parse(&text).map_err(|error| (CUDA_ERROR_INVALID_PTX, error.to_string()));
    // PTX from the future may well not parse, and its age is the better explanation.
    let (version, target) = match &parsed {
        Ok(module) => (module.version, module.target.clone()),
        Err(_) if let Ok(outline) = ptx::outline(&text) => (outline.version, outline.target),
        Err(_) => return parsed,
    };
    let (newest, device) = (newest_ptx(settings.driver_version), settings.arch.number);
    let (code, word, problem) = if version > newest {
        let [ours, newest] = [version, newest].map(|(major, minor)| format!("{major}.{minor}"));
        let problem = format!("unsupported .version {ours}; this driver's newest is {newest}");
        (CUDA_ERROR_UNSUPPORTED_PTX_VERSION, ".version", problem)
    } else if !runs_on(&target, device) {
        let problem = format!(".target {target} cannot run on this device, which is sm_{device}");
        (CUDA_ERROR_INVALID_PTX, ".target", problem)
    } else {
        return parsed;
    };
    let line = 1 + text.lines().position(|line| line.trim_start().starts_with(word)).unwrap_or(0);
    Err((code, format!("line {line}: {problem}")))
}

/// The newest PTX ISA that a driver compiles. From CUDA 11 on, the two count in step.
fn newest_ptx(driver: u32) -> (u32, u32) {
    match (driver / 1000, driver % 1000 / 10) {
        (9, minor) => (6, minor.min(2)),
        (10, minor) => (6, 3 + minor.min(2)),
        (12, minor @ 6..) => (8, minor - 1),
        (major, minor) => (major - 4, minor),
    }
}

#[cfg(test)]
mod tests;
