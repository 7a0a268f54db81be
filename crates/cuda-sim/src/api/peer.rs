//! Peer access: one device's kernels using another's memory.

use super::prelude::*;

/// How many devices' memory one context can reach, without an NVSwitch.
const MAX_PEERS: usize = 8;
/// The values of `CUmemAccess_flags`.
const NO_ACCESS: CUmemAccess_flags = 0;
const READ_WRITE: CUmemAccess_flags = 3;

impl Call {
    pub fn can_reach(&self, device: usize, peer: usize) -> bool {
        self.settings.peer_access && device != peer
    }

    fn device_at(&self, location: CUmemLocation) -> Status<usize> {
        valid(location.kind == 1)?;
        self.device(location.id)
    }
}

pub fn cuDeviceGetP2PAttribute(
    call: &mut Call,
    value: Out<c_int>,
    attribute: CUdevice_P2PAttribute,
    from: CUdevice,
    to: CUdevice,
) -> Status {
    let (from, to) = (call.device(from)?, call.device(to)?);
    fail_if(from == to, CUDA_ERROR_INVALID_DEVICE)?;
    valid((1..=5).contains(&attribute))?;
    // 2 is access. The link's rank is 0, and it has neither native atomics nor arrays.
    value.set((attribute == 2 && call.can_reach(from, to)).into())
}

pub fn cuCtxEnablePeerAccess(call: &mut Call, peer: Handle, flags: c_uint) -> Status {
    let (device, other) = (call.context()?.device, call.live_context(peer)?.device);
    valid(flags == 0)?;
    fail_if(!call.can_reach(device, other), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED)?;
    let peers = &mut call.context()?.peers;
    fail_if(peers.contains(&peer), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)?;
    fail_if(peers.len() == MAX_PEERS, CUDA_ERROR_TOO_MANY_PEERS)?;
    peers.insert(peer);
    Ok(())
}

/// A kernel that is still queued loses the access too.
pub fn cuCtxDisablePeerAccess(call: &mut Call, peer: Handle) -> Status {
    call.live_context(peer)?;
    fail_if(!call.context()?.peers.remove(&peer), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED)
}

/// Peer access between contexts does not cover a pool's memory, which needs this.
pub unsafe fn cuMemPoolSetAccess(
    call: &mut Call,
    pool: Handle,
    map: *const CUmemAccessDesc,
    count: usize,
) -> Status {
    let owner = call.pool(pool)?.device;
    // SAFETY: the caller gives `count` entries, each a location and then flags.
    for &[kind, id, flags] in unsafe { array(map.cast::<[c_int; 3]>(), count) }? {
        let device = call.device_at(CUmemLocation { kind, id })?;
        valid(matches!(flags, NO_ACCESS | READ_WRITE))?;
        match (flags == READ_WRITE, device == owner) {
            (true, true) => {}
            (true, false) if call.can_reach(device, owner) => {
                call.pool(pool)?.peers.insert(device);
            }
            (false, false) => _ = call.pool(pool)?.peers.remove(&device),
            _ => return Err(CUDA_ERROR_INVALID_DEVICE),
        }
    }
    Ok(())
}

pub unsafe fn cuMemPoolGetAccess(
    call: &mut Call,
    flags: Out<CUmemAccess_flags>,
    pool: Handle,
    location: Out<CUmemLocation>,
) -> Status {
    // SAFETY: the caller has put the location there.
    let device = call.device_at(unsafe { location.get() })?;
    let pool = call.pool(pool)?;
    let reaches = pool.device == device || pool.peers.contains(&device);
    flags.set(if reaches { READ_WRITE } else { NO_ACCESS })
}

const _: () = assert!(size_of::<CUmemAccessDesc>() == size_of::<[c_int; 3]>());
