define void @f() {
  fence syncscope("singlethread") seq_cst
  fence seq_cst
  ret void
}

; AFTER
define void @f() {
0:
  call void asm sideeffect "", "~{memory}"()
  fence seq_cst
  ret void
}
