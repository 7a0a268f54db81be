//! The functions that the driver supplies to kernels, and the message of a panic.

use std::slice::from_raw_parts;

use super::{Block, Result, Worker, fault, moves};
use crate::code::{Builtin, Call, Field, Op, Piece, Shown};
use crate::{FindingKind, MemoryKind};

/// The most that one host thread keeps of what a launch prints. A GPU's buffer is limited too.
const MAX_PRINTED: usize = 32 << 20;
/// The most bytes of a string that a panic's message shows.
const MAX_SAID: u64 = 1 << 16;
/// What a call counts as, towards the limit on steps.
const STEPS: u64 = 200;

impl Block<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, call: &Call, lane: usize) -> Result {
        self.worker.steps += STEPS;
        let params = &self.frames[self.frame].params;
        let place = |field: &Field| {
            let size = field.size.min(8);
            assert!(field.offset + size <= params.size);
            (params.start().wrapping_add(lane * params.stride + field.offset), size)
        };
        // SAFETY: `place` checked that the field is among this lane's parameters.
        let read = |(from, size): (*mut u8, _)| moves::word(unsafe { from_raw_parts(from, size) });
        let arguments = Vec::from_iter(call.arguments.iter().map(place).map(read));
        let result_place = call.results.first().map(place);
        let result = match builtin {
            Builtin::Printf if arguments[0] == 0 => u64::MAX,
            Builtin::Printf => {
                let (text, count) = self.printf(lane, arguments[0], arguments[1])?;
                self.worker.print(self.serial, &text);
                count
            }
            Builtin::Malloc => {
                self.grid.memory.malloc(arguments[0], self.grid.launch.heap_size).unwrap_or(0)
            }
            Builtin::Free => {
                let (address, memory) = (arguments[0], self.grid.memory);
                let kind = memory.get(address).map(|found| found.extent().kind);
                if address != 0 && !(kind == Some(MemoryKind::Heap) && memory.free(address).is_ok())
                {
                    return fault(lane, FindingKind::BadFree { place: memory.place(address) });
                }
                self.worker.mapped.clear();
                0
            }
            Builtin::AssertFail => {
                let mut text = |address| -> Result<String> {
                    Ok(String::from_utf8_lossy(&self.string(lane, address, usize::MAX)?).into())
                };
                let (message, file) = (text(arguments[0])?, text(arguments[1])?);
                let line = arguments[2] as u32;
                return fault(lane, FindingKind::Assertion { message, file, line });
            }
        };
        if let Some((to, size)) = result_place {
            // SAFETY: as for the arguments.
            unsafe { to.copy_from(result.to_le_bytes().as_ptr(), size) };
        }
        Ok(())
    }

    pub(super) fn record_comparison(&mut self, op: &Op) {
        let compared = |lane| (lane, [0, 1].map(|at| self.simt.read(op.inputs[at], lane)));
        self.compared.extend(self.simt.active.mask.lanes().map(compared));
    }

    /// The first active lane is the one whose panic is reported.
    pub(super) fn say(&mut self, op: &Op, piece: &Piece) {
        let (lane, mut text) = (self.simt.active.first, piece.text.clone());
        if let Some(value) = &piece.value {
            let mut operands = [0, 1, 2].map(|at| self.simt.read(op.inputs[at], lane));
            if piece.shows(Shown::Index) {
                [operands[1], operands[2]] = self.compared.get(&lane).copied().unwrap_or([0, 1]);
            }
            let len = if piece.shows(Shown::Str) { operands[1].min(MAX_SAID) } else { 0 };
            let byte = |at| Ok(self.read(lane, operands[0].wrapping_add(at), 1)? as u8);
            let string: Result<Vec<u8>> = (0..len).map(byte).collect();
            let string = string.unwrap_or_else(|_| b"<str>".into());
            text += &value.write(operands, &String::from_utf8_lossy(&string));
        }
        self.message.get_or_insert_default().push_str(&text);
    }
}

impl Worker {
    fn print(&mut self, block: u64, mut text: &[u8]) {
        if self.printed_bytes > MAX_PRINTED {
            return;
        }
        self.printed_bytes += text.len();
        if self.printed_bytes > MAX_PRINTED {
            text = b"\n(the simulator keeps only the first 32 MiB that a launch prints)\n";
        }
        match self.printed.last_mut() {
            Some((last, printed)) if *last == block => printed.extend(text),
            _ => self.printed.push((block, text.to_vec())),
        }
    }
}
