; What another file may define waits for the link. What only the host's library has does not.
; RUN: not %cxo-opt --passes=residue %s 2>&1 >/dev/null | FileCheck %s --implicit-check-not=error:
; RUN: not %cxo-opt --passes=residue --at-link %s 2>&1 >/dev/null \
; RUN:   | FileCheck %s --check-prefixes=CHECK,LINK --implicit-check-not=error:

declare void @fopen() "cxo.host-library"
declare void @elsewhere()
declare void @getenv() "cxo.host-library"

; CHECK: error: a kernel cannot call 'fopen': a device has no access to files
; LINK: error: a kernel cannot call 'elsewhere': no object or static library
define void @k() "cxo.entry"="0" {
  call void @fopen()
  call void @elsewhere()
  ret void
}

define void @unreached() {
  call void @getenv()
  ret void
}
