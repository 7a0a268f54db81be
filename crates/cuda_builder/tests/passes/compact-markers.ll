define internal i64 @"gpu_kernel$compact$offset"(i64 %offset) alwaysinline {
  ret i64 %offset
}

; AFTER
declare i64 @"gpu_kernel$compact$offset"(i64 %0) #0
attributes #0 = { nounwind willreturn speculatable memory(none) }
