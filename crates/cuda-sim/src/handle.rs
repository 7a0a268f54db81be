//! Handles, and the tables that turn them back into objects.

use std::any::Any;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use driver_api::codes::CUDA_ERROR_INVALID_HANDLE;

/// What a program holds in place of an object. None is used twice, or for two kinds of object,
/// so a stale or mistaken one is always noticed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle(u64);

impl Handle {
    pub const NULL: Self = Self(0);

    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0x5100_0000);
        Self(NEXT.fetch_add(16, Ordering::Relaxed))
    }

    pub fn number(self) -> u64 {
        self.0
    }

    pub fn raw<T>(self) -> *mut T {
        std::ptr::without_provenance_mut(self.0 as usize)
    }
}

impl<T> From<*mut T> for Handle {
    fn from(raw: *mut T) -> Self {
        Self(raw.addr() as u64)
    }
}

/// The live objects of one kind. An unknown handle is `CUDA_ERROR_INVALID_HANDLE`.
///
/// Every value is a `T`. Hiding that lets all kinds share one map's code, which would otherwise be
/// a quarter of what this crate compiles to.
pub(crate) struct Objects<T>(BTreeMap<Handle, Box<dyn Any + Send>>, PhantomData<T>);

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Self(BTreeMap::new(), PhantomData)
    }
}

impl<T: Any + Send> Objects<T> {
    pub fn add(&mut self, object: T) -> Handle {
        let handle = Handle::fresh();
        self.put(handle, object);
        handle
    }

    pub fn put(&mut self, handle: Handle, object: T) {
        self.0.insert(handle, Box::new(object));
    }

    pub fn get(&self, handle: Handle) -> Result<&T, u32> {
        self.0.get(&handle).and_then(|it| it.downcast_ref()).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Result<&mut T, u32> {
        self.0.get_mut(&handle).and_then(|it| it.downcast_mut()).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    pub fn remove(&mut self, handle: Handle) -> Result<T, u32> {
        let object = self.0.remove(&handle).and_then(|it| it.downcast().ok());
        object.map(|it| *it).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    pub fn retain(&mut self, keep: impl Fn(Handle, &T) -> bool) {
        self.0.retain(|&handle, it| it.downcast_ref().is_some_and(|object| keep(handle, object)));
    }

    pub fn handles(&self, wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
        let chosen = self.0.iter().filter(|(_, it)| it.downcast_ref().is_some_and(&wanted));
        chosen.map(|(&handle, _)| handle).collect()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().filter_map(|it| it.downcast_ref())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut().filter_map(|it| it.downcast_mut())
    }
}
