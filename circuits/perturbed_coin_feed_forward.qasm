OPENQASM 3.0;
include "stdgates.inc";
bit[3] symbols;
qubit[1] q;
U(0.6435011087932838, 0.0, -0.0) q[0];
symbols[0] = measure q[0];
U(1.5707963267948966, 0.0, 0.0) q[0];
symbols[0] = measure q[0];
reset q[0];
if (!symbols[0]) {
  U(0.927295218001613, 0.0, -0.0) q[0];
}
if (symbols[0]) {
  U(2.2142974355881804, 0.0, -0.0) q[0];
}
symbols[1] = measure q[0];
reset q[0];
if (!symbols[1]) {
  U(0.927295218001613, 0.0, -0.0) q[0];
}
if (symbols[1]) {
  U(2.2142974355881804, 0.0, -0.0) q[0];
}
symbols[2] = measure q[0];
reset q[0];
if (!symbols[2]) {
  U(0.927295218001613, 0.0, -0.0) q[0];
}
if (symbols[2]) {
  U(2.2142974355881804, 0.0, -0.0) q[0];
}
