define void @fail() #0 {
  call void @llvm.trap()
  unreachable
}
attributes #0 = { cold noinline noreturn nounwind }

; AFTER
define void @fail() #0 {
0:
  call void @llvm.trap() #1
  unreachable
}
attributes #0 = { cold noreturn nounwind alwaysinline }
attributes #1 = { nomerge }
