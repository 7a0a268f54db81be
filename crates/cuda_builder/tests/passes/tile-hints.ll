@tile = internal addrspace(3) global i32 undef
declare i1 @"gpu_kernel$hints$is_read_unfilled"(ptr addrspace(3))
declare void @"gpu_kernel$hints$filled"(ptr addrspace(3))
declare i1 @"gpu_kernel$hints$takes_turns"()

define ptx_kernel void @fills_first(ptr noalias %answers) {
  %zeroes = call i1 @"gpu_kernel$hints$is_read_unfilled"(ptr addrspace(3) @tile)
  store i1 %zeroes, ptr %answers
  call void @"gpu_kernel$hints$filled"(ptr addrspace(3) @tile)
  %value = load i32, ptr addrspace(3) @tile
  %first = call i1 @"gpu_kernel$hints$takes_turns"()
  store i1 %first, ptr %answers
  %second = call i1 @"gpu_kernel$hints$takes_turns"()
  store i1 %second, ptr %answers
  ret void
}

define ptx_kernel void @may_read_first(ptr noalias %answers, i1 %fills) {
  %zeroes = call i1 @"gpu_kernel$hints$is_read_unfilled"(ptr addrspace(3) @tile)
  store i1 %zeroes, ptr %answers
  br i1 %fills, label %fill, label %read
fill:
  call void @"gpu_kernel$hints$filled"(ptr addrspace(3) @tile)
  br label %read
read:
  %value = load i32, ptr addrspace(3) @tile
  ret void
}

; AFTER
@"tile" = internal addrspace(3) global i32 undef
declare i1 @"gpu_kernel$hints$is_read_unfilled"(ptr addrspace(3) %0)
declare void @"gpu_kernel$hints$filled"(ptr addrspace(3) %0)
declare i1 @"gpu_kernel$hints$takes_turns"()
define ptx_kernel void @"fills_first"(ptr noalias %0) {
1:
  store i1 false, ptr %0
  %2 = load i32, ptr addrspace(3) @"tile"
  store i1 true, ptr %0
  store i1 false, ptr %0
  ret void
}
define ptx_kernel void @"may_read_first"(ptr noalias %0, i1 %1) {
2:
  store i1 true, ptr %0
  br i1 %1, label %3, label %4
3:
  br label %4
4:
  %5 = load i32, ptr addrspace(3) @"tile"
  ret void
}
