define ptx_kernel void @k() {
  call void @__cuda_builder_max_threads(i32 256)
  call void @__cuda_builder_min_blocks(i32 noundef 2)
  ret void
}
define ptx_kernel void @tile() {
  call void @__cuda_builder_block_size(i32 16, i32 8, i32 1)
  call void @__cuda_builder_max_registers(i32 40)
  ret void
}
declare void @__cuda_builder_max_threads(i32)
declare void @__cuda_builder_min_blocks(i32)
declare void @__cuda_builder_block_size(i32, i32, i32)
declare void @__cuda_builder_max_registers(i32)

; AFTER
define ptx_kernel void @k() #0 {
0:
  ret void
}
define ptx_kernel void @tile() #1 {
0:
  ret void
}
declare void @__cuda_builder_max_threads(i32)
declare void @__cuda_builder_min_blocks(i32)
declare void @__cuda_builder_block_size(i32, i32, i32)
declare void @__cuda_builder_max_registers(i32)
attributes #0 = { "nvvm.maxntid"="256" "nvvm.minctasm"="2" }
attributes #1 = { "nvvm.reqntid"="16,8,1" "nvvm.maxnreg"="40" }
