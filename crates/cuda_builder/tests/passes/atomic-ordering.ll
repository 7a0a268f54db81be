define void @f(ptr %p) {
  %a = atomicrmw add ptr %p, i32 1 seq_cst, align 4
  %b = atomicrmw volatile xchg ptr %p, i64 2 release, align 8
  %c = atomicrmw or ptr %p, i8 3 acquire, align 1
  ret void
}

; AFTER
define void @f(ptr %0) {
1:
  fence seq_cst
  %2 = atomicrmw add ptr %0, i32 1 monotonic, align 4
  fence acquire
  fence release
  %3 = atomicrmw volatile xchg ptr %0, i64 2 monotonic, align 8
  %4 = atomicrmw or ptr %0, i8 3 monotonic, align 1
  fence acquire
  ret void
}
