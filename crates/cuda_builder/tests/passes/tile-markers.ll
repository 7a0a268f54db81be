define internal i1 @"gpu_kernel$hints$takes_turns"() alwaysinline {
  ret i1 true
}

; AFTER
declare i1 @"gpu_kernel$hints$takes_turns"() #0
attributes #0 = { nounwind willreturn convergent memory(inaccessiblemem: readwrite) }
