define void @f(ptr %p) unnamed_addr #0 {
  call void %p(ptr @f)
  call void asm sideeffect "bar.sync 0;", ""() #0
  call void @f(ptr %p)
  %y = call float asm "ex2.approx.f32 $0, $1;", "=f,f"(float 1.0)
  ret void
}
attributes #0 = { nounwind }

; AFTER
define void @f(ptr %0) unnamed_addr #0 {
1:
  call void %0(ptr @f) #1
  call void asm sideeffect "bar.sync 0;", ""() #0
  call void @f(ptr %0)
  %2 = call float asm "ex2.approx.f32 $0, $1;", "=f,f"(float 1.0)
  ret void
}
attributes #0 = { nounwind convergent }
attributes #1 = { convergent }
