; CHECK: define void @f(ptr %p) unnamed_addr convergent #0 {
; CHECK: call void %p(ptr @f) convergent
; CHECK: call void asm sideeffect "bar.sync 0;", ""() #0 convergent
; CHECK-NOT: @f(ptr %p) convergent
; CHECK-NOT: (float 1.0) convergent
define void @f(ptr %p) unnamed_addr #0 {
  call void %p(ptr @f)
  call void asm sideeffect "bar.sync 0;", ""() #0
  call void @f(ptr %p)
  %y = call float asm "ex2.approx.f32 $0, $1;", "=f,f"(float 1.0)
  ret void
}
attributes #0 = { nounwind }
