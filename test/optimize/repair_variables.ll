; `llc` prints each variable's bytes where loads will look for them.
; RUN: %cxo-opt --passes=legalize-gpu %s | llc -mcpu=sm_90 -mattr=+ptx78 | FileCheck %s
; RUN: %cxo-opt --passes=legalize-gpu %s | FileCheck %s --check-prefix=ORDER
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; CHECK-DAG: .align 4 .b8 triples[8] = {1, 2, 3, 0, 4, 5, 6};
@triples = addrspace(1) constant [2 x <3 x i8>] [<3 x i8> <i8 1, i8 2, i8 3>, <3 x i8> <i8 4, i8 5, i8 6>]
; CHECK-DAG: .align 4 .b8 odd[8] = {255, 255, 255, 0, 5};
@odd = addrspace(1) constant [2 x i24] [i24 -1, i24 5]
; CHECK-DAG: .b8 wide[16] = {255, 255, 255, 255, 255, 255, 255, 255, 1};
@wide = addrspace(1) constant i65 -1
; CHECK-DAG: .b8 bits[1] = {5};
@bits = addrspace(1) constant <4 x i1> <i1 1, i1 0, i1 1, i1 0>
; CHECK-DAG: .align 2 .b8 one[2] = {0, 60};
@one = addrspace(1) constant half 1.0
; CHECK-DAG: .b8 quads[16] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 63};
@quads = addrspace(1) constant [1 x fp128] [fp128 0xL00000000000000003FFF000000000000]
; CHECK-DAG: .align 8 .u64 linked[3] = {197121, one, 7};
@linked = addrspace(1) constant {<3 x i8>, ptr addrspace(1), i8} {<3 x i8> <i8 1, i8 2, i8 3>, ptr addrspace(1) @one, i8 7}
; CHECK-DAG: .shared .align 4 .b8 unset[4];
@unset = addrspace(3) global i24 undef
; CHECK-DAG: .u32 plain = 9;
@plain = addrspace(1) constant i32 9

; `llc` would put the first two in an order that changes from run to run.
; ORDER: {{^}}@left =
; ORDER-NEXT: @right =
; ORDER-NEXT: @both =
@both = addrspace(1) constant [2 x ptr addrspace(1)] [ptr addrspace(1) @left, ptr addrspace(1) @right]
@right = addrspace(1) constant i32 1
@left = addrspace(1) constant i32 2
