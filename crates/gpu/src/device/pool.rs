//! A device's memory pool: how much it keeps, and who may reach it.

use std::sync::atomic::Ordering;

use cust::sys::{self, CUmemPool_attribute, CUmemoryPool};

use crate::device::Device;
use crate::error::{Check, Fallible};

/// The pool keeps up to one part in this many of the device's memory. Other libraries and programs
/// cannot ask for that back.
const KEPT_SHARE: u64 = 4;

impl Device {
    fn pool(&self) -> Fallible<CUmemoryPool> {
        let mut pool = std::ptr::null_mut();
        // SAFETY: `pool` outlives the call.
        unsafe { sys::cuDeviceGetDefaultMemPool(&mut pool, self.ordinal() as i32) }.check()?;
        Ok(pool)
    }

    /// By default the pool gives all its free memory back at every wait, which makes it no faster
    /// than `cuMemAlloc`.
    pub(crate) fn set_up_pool(&self) -> Fallible {
        if !self.0.pool_is_set_up.load(Ordering::Relaxed) {
            let mut keep = self.properties().total_memory as u64 / KEPT_SHARE;
            let attribute = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            // SAFETY: `keep` outlives the call, and this attribute is a `u64`.
            unsafe { sys::cuMemPoolSetAttribute(self.pool()?, attribute, (&raw mut keep).cast()) }
                .check()?;
            self.0.pool_is_set_up.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Waits for the queued frees, and has the pool give back all that it can. Says whether it held
    /// any memory.
    pub(crate) fn trim_pool(&self) -> Fallible<bool> {
        if !self.properties().memory_pools {
            return Ok(false);
        }
        let (pool, mut held) = (self.pool()?, 0_u64);
        let attribute = CUmemPool_attribute::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
        // SAFETY: `held` outlives the call, and this attribute is a `u64`.
        unsafe { sys::cuMemPoolGetAttribute(pool, attribute, (&raw mut held).cast()) }.check()?;
        if held > 0 {
            self.context().finish_all()?;
            // SAFETY: the default pool lasts as long as the process.
            unsafe { sys::cuMemPoolTrimTo(pool, 0) }.check()?;
        }
        Ok(held > 0)
    }

    /// Lets `peer` reach the pool's memory, which access between contexts does not cover.
    pub(crate) fn open_pool_to(&self, peer: &Self) -> Fallible {
        let grant = sys::CUmemAccessDesc {
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: peer.ordinal() as i32,
            },
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        // SAFETY: there is one grant, which outlives the call.
        unsafe { sys::cuMemPoolSetAccess(self.pool()?, &grant, 1) }.check()
    }
}
