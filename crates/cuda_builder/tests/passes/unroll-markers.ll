; CHECK: br i1 %again, label %inner, label %next, !llvm.loop !1
; CHECK: br i1 %again, label %outer, label %done, !llvm.loop !0
; CHECK: !0 = distinct !{!0, !{!"llvm.loop.unroll.full"}}
; CHECK: !1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}, !{!"cuda_builder.unroll.count", i32 8}}
; CHECK-NOT: call void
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
