define void @f(i1 %again) {
  br label %outer
outer:
  call void @__cuda_builder_unroll(i32 0)
  br label %inner
inner:
  call void @__cuda_builder_unroll(i32 8)
  br i1 %again, label %inner, label %next
next:
  br i1 %again, label %outer, label %done
done:
  ret void
}
declare void @__cuda_builder_unroll(i32)

; AFTER
define void @f(i1 %0) {
1:
  br label %2
2:
  br label %3
3:
  br i1 %0, label %3, label %4, !llvm.loop !1
4:
  br i1 %0, label %2, label %5, !llvm.loop !0
5:
  ret void
}
declare void @__cuda_builder_unroll(i32)
!0 = distinct !{!0, !{!"llvm.loop.unroll.full"}}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable", i32 8}}
