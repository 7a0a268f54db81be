//! cust's buffers as the arguments of a raw launch.

use cust::memory::{self, DeviceCopy};

use crate::kernel::{Atomic, Region, Special, memory_args};

/// cust's memory, which the ledger knows nothing of.
fn untracked<T>(address: u64, len: usize) -> Region<'static> {
    // cust gives an empty buffer a null address, which must not become a slice.
    let address = if len == 0 { align_of::<T>() as u64 } else { address };
    Region { address, size: len * size_of::<T>(), tracked: None }
}

macro_rules! cust_args {
    ($($type:ident |$it:ident| $address:expr, $len:expr;)*) => {$(
        memory_args! {
            [T: DeviceCopy] &memory::$type<T>, |$it| untracked::<T>($address, $len),
                [Slice &[T], Reference &T, Raw *const T], ();
            [T: DeviceCopy] &mut memory::$type<T>, |$it| untracked::<T>($address, $len),
                [Raw *mut T], ();
            [T: Atomic<Value = U>, U: DeviceCopy] &mut memory::$type<U>,
                |$it| untracked::<U>($address, $len),
                [Slice &[T], Reference &T, Raw *const T, Raw *mut T], Special;
        }
    )*};
}

cust_args! {
    DeviceBuffer |it| it.as_device_ptr().as_raw(), it.len();
    DeviceSlice |it| it.as_device_ptr().as_raw(), it.len();
    DeviceBox |it| it.as_device_ptr().as_raw(), 1;
    UnifiedBuffer |it| it.as_ptr() as u64, it.len();
}
