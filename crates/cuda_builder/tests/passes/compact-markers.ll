define internal i64 @"gpu_kernel$form$by_form"(i64 %general, i64 %compact) alwaysinline {
  ret i64 %general
}

; AFTER
declare i64 @"gpu_kernel$form$by_form"(i64 %0, i64 %1) #0
attributes #0 = { nounwind willreturn speculatable memory(none) }
