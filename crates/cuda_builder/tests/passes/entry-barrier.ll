@tile = internal addrspace(3) global i32 undef
declare void @llvm.nvvm.barrier.cta.sync.all(i32)

define ptx_kernel void @fills_first(ptr %x) {
  store i32 0, ptr addrspace(3) @tile
  call void @llvm.nvvm.barrier.cta.sync.all(i32 2)
  %value = load i32, ptr %x
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  store i32 %value, ptr addrspace(3) @tile
  ret void
}

define ptx_kernel void @may_read_first(i1 %reads) {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 2)
  br i1 %reads, label %read, label %wait
read:
  %value = load i32, ptr addrspace(3) @tile
  br label %wait
wait:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  ret void
}

; AFTER
@"tile" = internal addrspace(3) global i32 undef
declare void @"llvm.nvvm.barrier.cta.sync.all"(i32 %0)
define ptx_kernel void @"fills_first"(ptr %0) {
1:
  store i32 0, ptr addrspace(3) @"tile"
  %2 = load i32, ptr %0
  call void @"llvm.nvvm.barrier.cta.sync.all"(i32 1)
  store i32 %2, ptr addrspace(3) @"tile"
  ret void
}
define ptx_kernel void @"may_read_first"(i1 %0) {
1:
  call void @"llvm.nvvm.barrier.cta.sync.all"(i32 2)
  br i1 %0, label %2, label %4
2:
  %3 = load i32, ptr addrspace(3) @"tile"
  br label %4
4:
  call void @"llvm.nvvm.barrier.cta.sync.all"(i32 1)
  ret void
}
