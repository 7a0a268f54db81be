define ptx_kernel void @fixed() #0 {
  %x = tail call range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  ret void
}
define ptx_kernel void @free() {
  %any = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret void
}
attributes #0 = { "nvvm.reqntid"="16,8" }

; AFTER
define ptx_kernel void @fixed() #0 {
0:
  ret void
}
define ptx_kernel void @free() {
0:
  %1 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret void
}
attributes #0 = { "nvvm.reqntid"="16,8" }
