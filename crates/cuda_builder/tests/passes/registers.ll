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

; AFTER
define void @write(ptr %0) {
1:
  call void %0()
  ret void
}
define ptx_kernel void @formats(ptr %0) #0 {
1:
  call void @write(ptr %0)
  ret void
}
define ptx_kernel void @bounded(ptr %0) #1 {
1:
  call void @write(ptr %0)
  ret void
}
define ptx_kernel void @plain() {
0:
  ret void
}
attributes #0 = { "nvvm.maxnreg"="64" }
attributes #1 = { "nvvm.maxntid"="128" }
