//! The linker, for a single piece of PTX or a single fatbin. The image that it makes is that piece.

use super::prelude::*;
use crate::jit::{self, Options};
use crate::objects::Link;

const PTX: CUjitInputType = 1;
const FATBIN: CUjitInputType = 2;

impl Call {
    pub fn add_to_link(&mut self, link: Handle, kind: CUjitInputType, image: &[u8]) -> Status {
        let settings = self.settings;
        let link = self.links.get_mut(link)?;
        let is_single = matches!(kind, PTX | FATBIN) && link.image.is_empty();
        refuse_if(!is_single, "linking anything but a single piece of PTX")?;
        link.options.report(jit::parse(image, settings))?;
        link.image = [image, &[0]].concat();
        Ok(())
    }
}

pub unsafe fn cuLinkCreate_v2(
    call: &mut Call,
    count: c_uint,
    options: *mut CUjit_option,
    values: *mut *mut c_void,
    link: Out<CUlinkState>,
) -> Status {
    call.current()?;
    // SAFETY: the caller gives `count` options, and keeps them for as long as the link.
    let options = unsafe { Options::read(count, options, values) }?;
    link.set(call.links.add(Link { options, image: Vec::new() }).raw())
}

pub fn cuLinkComplete(
    call: &mut Call,
    link: Handle,
    image: Out<*mut c_void>,
    size: Option<Out<usize>>,
) -> Status {
    let linked = &mut call.links.get_mut(link)?.image;
    valid(!linked.is_empty())?;
    Out::offer(size, linked.len())?;
    image.set(linked.as_mut_ptr().cast())
}
