; CHECK: @formats(ptr %p) "nvvm.maxnreg"="64" {
; CHECK: @bounded(ptr %p) #0 {
; CHECK: @plain() {
define void @write(ptr %p) {
  call void %p()
  ret void
}
define ptx_kernel void @formats(ptr %p) {
  call void @write(ptr %p)
  ret void
}
define ptx_kernel void @bounded(ptr %p) #0 {
  call void @write(ptr %p)
  ret void
}
define ptx_kernel void @plain() {
  ret void
}
attributes #0 = { "nvvm.maxntid"="128" }
