; CHECK: fence seq_cst
; CHECK: %a = atomicrmw add ptr %p, i32 1 monotonic, align 4
; CHECK: fence acquire
; CHECK: fence release
; CHECK: %b = atomicrmw volatile xchg ptr %p, i64 2 monotonic, align 8
; CHECK: %c = atomicrmw or ptr %p, i8 3 monotonic, align 1
; CHECK: fence acquire
define void @f(ptr %p) {
  %a = atomicrmw add ptr %p, i32 1 seq_cst, align 4
  %b = atomicrmw volatile xchg ptr %p, i64 2 release, align 8
  %c = atomicrmw or ptr %p, i8 3 acquire, align 1
  ret void
}
