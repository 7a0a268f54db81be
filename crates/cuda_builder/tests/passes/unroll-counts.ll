define void @f() {
  br label %counted
counted:
  br label %plain, !llvm.loop !0
plain:
  br label %counted, !llvm.loop !3
}
!0 = distinct !{!0, !2}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.unroll.disable", i32 8}
!3 = distinct !{!3, !1}

; AFTER
define void @f() {
  br label %counted
counted:
  br label %plain, !llvm.loop !0
plain:
  br label %counted, !llvm.loop !3
}
!0 = distinct !{!0, !2}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.unroll.count", i32 8}
!3 = distinct !{!3, !1}
