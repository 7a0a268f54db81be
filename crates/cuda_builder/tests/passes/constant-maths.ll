define float @f(float %x) {
  %finite = call float asm "// sim: maths.f32.f32 \22ln\22, $0, $2;", "=&r,0,r"(float 0.0, float 1.0)
  %infinite = call float asm "// sim: maths.f32.f32 \22ln\22, $0, $2;", "=&r,0,r"(float 0xFFF0000000000000, float %finite)
  %unknown = call float asm "// sim: maths.f32.f32 \22ln\22, $0, $2;", "=&r,0,r"(float %x, float %infinite)
  ret float %unknown
}

; AFTER
define float @f(float %0) {
1:
  %2 = call float asm "// sim: maths.f32.f32 \22ln\22, $0, $2;", "=&r,0,r"(float 0xFFF0000000000000, float 0.0)
  %3 = call float asm "// sim: maths.f32.f32 \22ln\22, $0, $2;", "=&r,0,r"(float %0, float %2)
  ret float %3
}
