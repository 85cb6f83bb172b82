C     Fixed form, a common block, and jumps.
      SUBROUTINE STEPS(K, V, COUNT)
      INTEGER K, COUNT, LIMIT, J
      DOUBLE PRECISION V(*), BIAS
      COMMON /SETUP/ BIAS, LIMIT
      COUNT = 0
      J = K
   10 IF (J .EQ. 1 .OR. COUNT .GE. LIMIT) GO TO 20
      J = MERGE(J/2, 3*J + 1,
     &          MOD(J, 2) .EQ. 0)
      COUNT = COUNT + 1
      GO TO 10
   20 V(2) = V(1) + BIAS
      END

      SUBROUTINE FILL(N, V)
      DOUBLE PRECISION V(N), BIAS
      COMMON /SETUP/ BIAS, LIMIT
C$OMP PARALLEL DO
C$OMP&  SHARED(V)
C     A comment.
      DO 30 I = 1, N ! kernel
      V(I) = I*BIAS - LIMIT
   30 CONTINUE
      END
