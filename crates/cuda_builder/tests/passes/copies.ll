; CHECK: call void @copy.p0a16.p0a16.20(ptr align 32 %a, ptr nonnull align 16 %b, i64 20)
; CHECK: call void @move.p0a4.p3a4.256(ptr align 4 %a, ptr addrspace(3) align 4 %s, i64 256)
; CHECK: call void @volatile.copy.p0a2.byte.any(ptr align 2 %a, i8 7, i64 %n)
; A fill of any length: pairs, then the odd byte.
; CHECK: store volatile i16
; CHECK: store volatile i8
; A long move: a loop for each direction.
; CHECK: icmp ugt ptr %to, %from
; CHECK: sub nuw i64
; CHECK: add nuw i64
; A short copy: all loads, then all stores.
; CHECK: define internal void @copy.p0a16.p0a16.20(
; CHECK: load i64
; CHECK: load i64
; CHECK: load i32
; CHECK: store i64
define void @f(ptr %a, ptr %b, ptr addrspace(3) %s, i64 %n) {
  tail call void @llvm.memcpy.p0.p0.i64(ptr align 32 %a, ptr nonnull align 16 %b, i64 20, i1 false)
  call void @llvm.memmove.p0.p3.i64(ptr align 4 %a, ptr addrspace(3) align 4 %s, i64 256, i1 false)
  call void @llvm.memset.p0.i64(ptr align 2 %a, i8 7, i64 %n, i1 true)
  ret void
}
