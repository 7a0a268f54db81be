declare i64 @"gpu_kernel$form$by_form"(i64, i64)

define ptx_kernel void @k(ptr %out, i64 %stride) "wants-compact"="safe" {
  %chosen = call i64 @"gpu_kernel$form$by_form"(i64 %stride, i64 1)
  store i64 %chosen, ptr %out
  ret void
}

; AFTER
declare i64 @"gpu_kernel$form$by_form"(i64 %0, i64 %1)
define ptx_kernel void @"k"(ptr %0, i64 %1) #0 {
2:
  %3 = call i64 @"gpu_kernel$form$by_form"(i64 %1, i64 1)
  store i64 %3, ptr %0
  ret void
}
define ptx_kernel void @"k$compact"(ptr %0, i64 %1) #0 {
2:
  store i64 1, ptr %0
  ret void
}
attributes #0 = { "wants-compact"="safe" }
