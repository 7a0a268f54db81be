; A kernel's parameter cannot point to a thread's own variable. A helper's can.
define ptx_kernel void @k(ptr %global) {
  %own = alloca i32, align 4
  %a = atomicrmw umax ptr %own, i32 1 monotonic, align 4
  %b = atomicrmw add ptr %global, i32 1 monotonic, align 4
  %c = call float @helper(ptr %own)
  ret void
}
define float @helper(ptr %p) {
  %old = call float asm sideeffect "atom.relaxed.gpu.add.f32 ${0}, [${1}], ${2};", "=r,l,r"(ptr %p, float 1.0)
  ret float %old
}

; AFTER
define ptx_kernel void @k(ptr %0) {
1:
  %2 = alloca i32, align 4
  %3 = load i32, ptr %2
  %4 = call i32 @llvm.umax.i32(i32 %3, i32 1)
  store i32 %4, ptr %2
  %5 = atomicrmw add ptr %0, i32 1 monotonic, align 4
  %6 = call float @helper(ptr %2)
  ret void
}
define float @helper(ptr %0) {
1:
  %2 = call i1 @llvm.nvvm.isspacep.local(ptr %0)
  br i1 %2, label %3, label %6
3:
  %4 = load float, ptr %0
  %5 = fadd float %4, 1.0
  store float %5, ptr %0
  br label %10
6:
  %7 = call float asm sideeffect "atom.relaxed.gpu.add.f32 ${0}, [${1}], ${2};", "=r,l,r"(ptr %0, float 1.0)
  br label %11
8:
  %9 = phi float [ %4, %10 ], [ %7, %11 ]
  ret float %9
10:
  br label %8
11:
  br label %8
}
