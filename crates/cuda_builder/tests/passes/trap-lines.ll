; CHECK: call void @llvm.trap() nomerge
; CHECK: attributes #0 = { alwaysinline cold noreturn nounwind }
define void @fail() #0 {
  call void @llvm.trap()
  unreachable
}
attributes #0 = { cold noinline noreturn nounwind }
