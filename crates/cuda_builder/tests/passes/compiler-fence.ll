; CHECK: call void asm sideeffect "", "~{memory}"()
; CHECK: fence seq_cst
define void @f() {
  fence syncscope("singlethread") seq_cst
  fence seq_cst
  ret void
}
