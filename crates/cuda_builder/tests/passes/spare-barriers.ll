@a = internal addrspace(3) global i32 undef
@b = internal addrspace(3) global i32 undef
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)

define ptx_kernel void @two_fills_in_a_loop(i1 %again) {
  br label %loop
loop:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  store i32 1, ptr addrspace(3) @a
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  store i32 2, ptr addrspace(3) @b
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  %x = load i32, ptr addrspace(3) @a
  %y = load i32, ptr addrspace(3) @b
  br i1 %again, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @only_atomics_need_one(ptr %counter, ptr noalias %out) {
  store i32 1, ptr %out
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  %old = atomicrmw add ptr %counter, i32 1 monotonic
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  %new = load atomic i32, ptr %counter monotonic, align 4
  ret void
}

; AFTER
@"a" = internal addrspace(3) global i32 undef
@"b" = internal addrspace(3) global i32 undef
declare void @"llvm.nvvm.barrier.cta.sync.aligned.all"(i32 %0)
define ptx_kernel void @"two_fills_in_a_loop"(i1 %0) {
1:
  br label %2
2:
  call void @"llvm.nvvm.barrier.cta.sync.aligned.all"(i32 1)
  store i32 1, ptr addrspace(3) @"a"
  store i32 2, ptr addrspace(3) @"b"
  call void @"llvm.nvvm.barrier.cta.sync.aligned.all"(i32 1)
  %3 = load i32, ptr addrspace(3) @"a"
  %4 = load i32, ptr addrspace(3) @"b"
  br i1 %0, label %2, label %5
5:
  ret void
}
define ptx_kernel void @"only_atomics_need_one"(ptr %0, ptr noalias %1) {
2:
  store i32 1, ptr %1
  %3 = atomicrmw add ptr %0, i32 1 monotonic
  call void @"llvm.nvvm.barrier.cta.sync.aligned.all"(i32 1)
  %4 = load atomic i32, ptr %0 monotonic, align 4
  ret void
}
